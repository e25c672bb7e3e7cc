//! Verdicts, and what they rest on.

phrases! {
    holds() => "holds", "se cumple";
    inconclusive() => "inconclusive", "sin conclusión";
    ways_to_fail(ways) => "{ways} to fail", "{ways} de fallar";
    finding_number(number) => "Finding {number}: ", "Hallazgo {number}: ";
    at_least(ways) => "at least {ways}", "al menos {ways}";
    with_settings(verdict, settings) => "{verdict} with {settings}", "{verdict} con {settings}";
    holds_with(faults) =>
        "It holds with {faults}: the search finished those runs.",
        "Se cumple con {faults}: la búsqueda terminó esas ejecuciones.";
    nothing_breaks() =>
        "No run within the bounds below breaks a property.",
        "Ninguna ejecución dentro de estos límites rompe una propiedad.";

    explored(bounds) => "Explored {bounds}.", "Se exploró con {bounds}.";
    explored_in_part(bounds) => "Explored in part: {bounds}.", "Se exploró en parte con {bounds}.";
    sampled(bounds) => "Sampled {bounds}.", "Se muestreó con {bounds}.";
    workers_of(workers, role) => "{workers} of {role}", "{workers} de {role}";
    one_process() => "1 process", "1 proceso";
    processes(number) => "{number} processes", "{number} procesos";
    up_to(faults) => "up to {faults}", "hasta {faults}";
    no_faults() => "no faults", "ninguna falla";
    budget_because(reason) => "Faults are limited because {reason}.", "Motivo del límite de fallas: {reason}.";
    any_number_of_faults() =>
        "It holds for any number of faults: more of them lead to nothing new.",
        "Se cumple con cualquier cantidad de fallas: más fallas no llevan a nada nuevo.";
    more_faults_untried() =>
        "Runs with more faults were not tried, and may fail.",
        "No se probaron ejecuciones con más fallas, y podrían fallar.";
    try_faults(count) => "Try --faults {count}.", "Probá con --faults {count}.";

    settings(settings) =>
        "Replaced by --set: {settings}. The source as written was not checked.",
        "Reemplazado con --set: {settings}. No se verificó el código tal como está escrito.";
    bound_reached(service, what) => "Bound reached in {service}: {what}.", "Límite alcanzado en {service}: {what}.";
    assumed_nothing() => "Assumed: nothing.", "Supuestos: ninguno.";
    assumed(kinds) => "Assumed: no {kinds}", "Supuesto: no ocurre {kinds}";
    at_service(assumption, service) => "{assumption} at {service}", "{assumption} en {service}";
    because(assumption, reason) => "{assumption}, because {reason}", "{assumption} (motivo: {reason})";
    faults_met(kinds) => "Faults it survived: {kinds}.", "Fallas que superó: {kinds}.";
    faults_not_met(kinds) => "Faults that never arose: {kinds}.", "Fallas que nunca se dieron: {kinds}.";
    none_of_them() => "none", "ninguna";
    uncaught_without_fault(list) =>
        "Uncaught exceptions that need no fault, so expect them in normal use: {list}.",
        "Excepciones sin capturar que no necesitan ninguna falla, así que van a darse en el uso normal: {list}.";
    uncaught_after_fault(list) =>
        "Uncaught exceptions that need a fault: {list}.",
        "Excepciones sin capturar que necesitan una falla: {list}.";
    exception_in(exception, role) => "{exception} in {role}", "{exception} en {role}";
    person_needed() =>
        "A person may be needed: some runs hand an operation over to one.",
        "Puede hacer falta una persona: algunas ejecuciones le pasan una operación.";
    no_person_needed() => "No run needs a person.", "Ninguna ejecución necesita a una persona.";
    unreached(places) =>
        "No run reached {places}, so that code is unchecked.",
        "Ninguna ejecución llegó a: {places}. Ese código quedó sin verificar.";
    all_reached() => "Every line was reached.", "Se llegó a todas las líneas.";

    cut_by_time() => "The time ran out before the search ended.", "Se acabó el tiempo antes de terminar la búsqueda.";
    cut_by_memory() =>
        "The search reached its memory limit before it ended.",
        "La búsqueda llegó a su límite de memoria antes de terminar.";
    cut_by_growth() =>
        "The search was ended, because the model's states seem never to run out.",
        "Se cortó la búsqueda, porque los estados del modelo parecen no acabarse nunca.";
    cut_by_caller() => "The search was interrupted.", "Se interrumpió la búsqueda.";
    cut_as_unrepeatable() =>
        "The application did not do the same twice on one schedule, so the search was ended.",
        "La aplicación no hizo lo mismo dos veces con un mismo orden, así que se terminó la búsqueda.";
    cut_as_too_long() => "The runs were too long to follow.", "Las ejecuciones eran demasiado largas para seguirlas.";
    cut_by_sampling() => "Only random runs were tried.", "Solo se probaron ejecuciones al azar.";
    proves_nothing() =>
        "It found no failure, but that proves nothing about the runs that it did not try.",
        "No se encontró ningún problema, pero eso no prueba nada sobre las ejecuciones que faltan.";
    may_be_more() =>
        "The failures shown are real, but the search is incomplete: there may be others, or shorter ones.",
        "Los problemas mostrados son reales, pero la búsqueda está incompleta: puede haber otros, o más cortos.";
    state_of(owner) => "The state of {owner}", "El estado de {owner}";
    variable_of(variable, role) => "The variable {variable} of {role}", "La variable {variable} de {role}";
    keeps_growing(value, states) => "{value} keeps growing ({states})", "{value} no para de crecer ({states})";
    bound_service() =>
        "Bound it: cap a counter, as in min(n + 1, 3), keep a set or a flag instead of a history, or delete \
         what nothing reads again.",
        "Acotalo: ponele un tope al contador, como en min(n + 1, 3), guardá un conjunto o una marca en vez de \
         un historial, o borrá lo que nadie vuelve a leer.";
    bound_attempt() =>
        "Bound it: give the loop a limit, as in for _ in range(3), or stop counting and collecting across its rounds.",
        "Acotalo: ponele un límite al ciclo, como en for _ in range(3), o dejá de contar y acumular entre vueltas.";
    bound_future() =>
        "Bound it: an attempt is known by the replies that it has had, so a loop that polls needs a limit, or a \
         checkpoint that names its state.",
        "Acotalo: un intento se identifica por las respuestas que recibió, así que un ciclo que consulta necesita \
         un límite, o un checkpoint que nombre su estado.";
    search_on() =>
        "If it does have a bound, give --timeout or --max-memory, and the search goes on.",
        "Si en realidad tiene un tope, pasá --timeout o --max-memory y la búsqueda sigue.";
    reduce(bounds) => "To finish it, use fewer than {bounds}.", "Para terminarla, usá menos de {bounds}.";
    largest_service(service, states) =>
        "The largest service is {service} ({states}): give it fewer different values to hold.",
        "El servicio más grande es {service} ({states}): dale menos valores distintos para guardar.";
    reduce_values() =>
        "To finish it, use fewer calls, choices and different values.",
        "Para terminarla, usá menos llamadas, elecciones y valores distintos.";
    raise_only(option) => "Or raise {option}.", "O subí {option}.";
    raise_limit(option) =>
        "Or raise {option}, or try random runs with unavez sample.",
        "O subí {option}, o probá ejecuciones al azar con unavez sample.";
}
