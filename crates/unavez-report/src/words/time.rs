//! Times, durations and thresholds.

phrases! {
    time_heading() => "time", "hora";
    sleeps(duration) => "wakes after {duration}", "despierta tras {duration}";
    pauses() => "pauses", "se pausa";
    reply_at(time) => "reply at {time}", "respuesta en {time}";
    timeout_at(time) => "times out at {time}", "vence en {time}";

    the_lease() => "The lease", "La concesión";
    the_life_of_the_key() => "The key's life", "La vida de la clave";
    the_limit() => "The limit", "El plazo";
    limit_from_step(what, limit, first, last) =>
        "{what} of {limit} began at step {first} and was over at step {last}.",
        "{what} de {limit} empezó en el paso {first} y ya había vencido en el paso {last}.";
    limit_from_start(what, limit, last) =>
        "{what} of {limit} began with the run and was over at step {last}.",
        "{what} de {limit} empezó con la ejecución y ya había vencido en el paso {last}.";
    spent(who, total, parts) =>
        "By then {who} had spent {total} on {parts}.",
        "Para entonces {who} había gastado {total} en {parts}.";
    one_call(duration) => "a call of {duration}", "una llamada de {duration}";
    several_calls(count, duration) => "{count} calls of {duration}", "{count} llamadas de {duration}";
    one_sleep(duration) => "a sleep of {duration}", "una espera de {duration}";
    part_of_sleep(part, whole) => "the first {part} of a sleep of {whole}", "los primeros {part} de una espera de {whole}";
    sleep_so_far(part) => "the first {part} of a sleep", "los primeros {part} de una espera";
    several_sleeps(count, duration) => "{count} sleeps of {duration}", "{count} esperas de {duration}";
    one_paused_call(duration) => "a paused call of {duration}", "una llamada pausada de {duration}";
    delivered_again(number, after) =>
        "Step {number} delivers the request again {after} after its first delivery.",
        "El paso {number} vuelve a entregar la solicitud {after} después de su primera entrega.";
    comes_round(number, job, after) =>
        "Step {number} starts {job} after {after} without a round.",
        "El paso {number} arranca {job} tras {after} sin una ronda.";
    arrives_after(number, after) =>
        "The late call of step {number} arrives {after} after its timeout.",
        "La llamada tardía del paso {number} llega {after} después de su vencimiento.";
    allowed_by(sentence, name, limit) =>
        "{sentence} `{name}` allows {limit}.", "{sentence} `{name}` permite {limit}.";
    not_limited(sentence, name) =>
        "{sentence} With no `{name}`, nothing limits that.", "{sentence} Sin `{name}`, nada lo limita.";

    timing(parts) => "Timing: {parts}.", "Tiempos: {parts}.";
    call_takes(limit) => "a call takes up to {limit}", "una llamada tarda hasta {limit}";
    late_takes(limit) => "a late request up to {limit} more", "una solicitud tardía hasta {limit} más";
    pause_takes(limit) => "a pause adds up to {limit}", "una pausa añade hasta {limit}";
    sender_retries_for(limit) => "the sender retries for {limit}", "el emisor reintenta durante {limit}";
    job_every(job, limit) =>
        "{job} starts at least every {limit} (a trace leaves out rounds that change nothing)",
        "{job} arranca al menos cada {limit} (una traza omite las rondas que no cambian nada)";
    durations_ignored() =>
        "Durations were not compared, so a limit can run out at any time. To compare them, declare `timing(call=...)`.",
        "No se compararon las duraciones, así que un plazo puede vencer en cualquier momento. Para compararlas, declara `timing(call=...)`.";

    more_than(value) => "more than {value}", "mayor que {value}";
    less_than(value) => "less than {value}", "menor que {value}";
    no_less_than(value) => "at least {value}", "al menos {value}";
    no_more_than(value) => "at most {value}", "como mucho {value}";
    holds_if(name, condition, holds, fails) =>
        "It holds if {name} is {condition} (checked: it holds at {holds} and fails at {fails}).",
        "Se cumple si {name} es {condition} (comprobado: se cumple con {holds} y falla con {fails}).";
}
