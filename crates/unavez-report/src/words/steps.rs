//! Steps, and the furniture around them.

phrases! {
    attempt(name) => "attempt {name}", "intento {name}";
    sender() => "sender", "emisor";
    receives(request) => "receives {request}", "recibe {request}";
    handler_receives(handler, request) => "{handler} receives {request}", "{handler} recibe {request}";
    in_process(text, number) => "{text} in process {number}", "{text} en el proceso {number}";
    process(number) => "process {number}", "proceso {number}";
    crashes_with_process(number) => "crashes with process {number}", "se cae con el proceso {number}";
    crashes_too(name) => "so does {name}", "también {name}";
    restarts() => "restarts", "se reinicia";
    deed_for(deed, name) => "{deed} for {name}", "{deed} por {name}";
    starts(role) => "starts {role}", "arranca {role}";
    leaves_block(service) => "leaves the with block of {service}", "sale del bloque with de {service}";
    answers(answer) => "answers {answer}", "responde {answer}";
    returns() => "returns", "termina";
    crashes() => "crashes", "se cae";
    gives_up(request) => "gives up on {request}", "abandona {request}";
    arrives_late(call) => "{call} arrives late", "{call} llega tarde";
    raises(exception) => "raises {exception}", "lanza {exception}";
    waits() => "waits", "espera";
    never_arrives() => "it never arrives", "nunca llega";
    still_travelling() => "it is still on its way", "sigue en camino";
    reply_is_lost() => "it ran, but the reply is lost", "se ejecutó, pero la respuesta se pierde";
    answer_is_lost() => "the sender never hears it", "el emisor nunca se entera";
    picks(value) => "picks {value}", "elige {value}";
    then_raises(exception, line) =>
        "then raises {exception} on {line}: the attempt ends",
        "después lanza {exception} en {line}: el intento termina";
    action_number(number) => "action {number}", "acción {number}";
    action_undone() => "action undone", "acción revertida";
    goes_to_a_person() => "goes to a person", "pasa a una persona";
    finishes() => "finishes", "termina";
    stops_uncaught() => "uncaught: the attempt ends", "sin atrapar: el intento termina";
    no_new_action() => "no new action", "sin acción nueva";
    sets(entry, value) => "sets {entry} to {value}", "pone {entry} en {value}";
    removes(entry) => "removes {entry}", "borra {entry}";
    stops_on(exception) => "ends on {exception}", "termina por {exception}";
    assertion_fails(message) => "assertion fails: {message}", "falla la aserción: {message}";
    line_number(line) => "line {line}", "línea {line}";
    in_file(place, file) => "{place} of {file}", "{place} de {file}";
    no_return() => "point of no return", "punto sin retorno";
    no_return_then() =>
        "point of no return; from here on, no faults",
        "punto sin retorno; de acá en más, sin fallas";
    no_return_loop() =>
        "point of no return; then this repeats for ever",
        "punto sin retorno; esto se repite para siempre";
    repeats_from_here() => "from here on it repeats for ever", "desde acá se repite para siempre";
    leads_to_error() => "The run that leads to it:", "La ejecución que lleva hasta ahí:";
    graph_start() => "start", "inicio";
    graph_quiet() => "nothing is running", "no corre nada";
    graph_legend() =>
        "red: leads to a failure; dashed: a fault; double border: settled",
        "rojo: lleva a un problema; punteado: una falla; borde doble: todo cerrado";
    diagram_of(steps) => "Sequence diagram of {steps}", "Diagrama de secuencia de {steps}";
}
