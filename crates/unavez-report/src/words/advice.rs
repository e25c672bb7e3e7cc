//! What would remove a finding, and how to get that.

phrases! {
    if_alone(lines) => "If {lines} ran alone", "Si {lines} corrieran sin nada en el medio";
    if_each_alone(lines, others) =>
        "If {lines} ran alone, and so did {others}",
        "Si {lines} corrieran sin nada en el medio, y también {others}";
    if_all_or_none(lines) => "If {lines} happened all or none", "Si {lines} ocurrieran todas o ninguna";
    if_harmless(call) => "If {call} were harmless to repeat", "Si repetir {call} fuera inofensivo";
    if_reordered(call, other) => "If {call} came after {other}", "Si {call} viniera después de {other}";
    if_never_late(call) => "If {call} could not arrive late", "Si {call} no pudiera llegar tarde";
    call_on(call, line) => "{call} on {line}", "{call} ({line})";
    end_of_block_on(line) => "the end of the with block on {line}", "la salida del bloque with ({line})";
    calls_on_one(line) => "the calls on {line}", "las llamadas de la {line}";
    several(lines) => "{lines}", "las {lines}";
    line_range(first, last) => "{first} to {last}", "{first} a {last}";
    this_would_be_gone() => "this would be gone", "esto desaparecería";
    this_run_would_pass() => "this run would pass", "esta ejecución saldría bien";
    gone_but_for(faults) =>
        "this run would be gone, but not those with {faults}",
        "esta ejecución desaparecería, pero no las que tienen {faults}";
    and_it_would_hold() => ", and nothing else would fail", ", y no fallaría nada más";
    and_one_would_remain(number) => ", and finding {number} would remain", ", y quedaría el hallazgo {number}";
    and_some_would_remain(numbers) =>
        ", and findings {numbers} would remain",
        ", y quedarían los hallazgos {numbers}";
    only_this_run_was_tried() =>
        "There were too many other runs to try them all.",
        "Había demasiadas otras ejecuciones para probarlas todas.";

    get_insert(service) =>
        "{service}.insert writes only if the key is free, and {service}.swap only if the row is still what was read.",
        "{service}.insert escribe solo si la clave está libre, y {service}.swap solo si la fila sigue como se leyó.";
    get_swap(service) =>
        "Write with {service}.swap, which fails unless the row is still what was read.",
        "Escribí con {service}.swap, que falla si la fila ya no es la que se leyó.";
    get_unique_insert() =>
        "A row that does not exist cannot be locked: insert it first and let its unique key decide, or take an \
         advisory lock before the read.",
        "Una fila que no existe no se puede bloquear: insertala primero y dejá que decida su clave única, o \
         tomá un advisory lock antes de leer.";
    get_advisory_lock() =>
        "Row locks do not cover this: have both sides take one advisory lock first, and keep it until they commit.",
        "Los bloqueos de fila no cubren esto: que los dos lados tomen antes un mismo advisory lock, y lo mantengan \
         hasta el commit.";
    get_for_update() =>
        "Read with for_update, which locks the row until the commit, or put the condition into the update.",
        "Leé con for_update, que bloquea la fila hasta el commit, o poné la condición en el update.";
    get_for_update_in_transaction() =>
        "Use one transaction and read with for_update, or put the condition into the update.",
        "Usá una sola transacción y leé con for_update, o poné la condición en el update.";
    get_rerun(service) =>
        "{service} has noticed the conflict itself, and rolled back. After a SerializationFailure, run the whole \
         transaction again or answer RETRY.",
        "{service} detectó el conflicto y deshizo la transacción. Tras un SerializationFailure, repetila entera o \
         respondé RETRY.";
    get_nx() =>
        "Use one command that checks and writes, such as set with nx or incr, or one script.",
        "Usá un solo comando que compruebe y escriba, como set con nx o incr, o un solo script.";
    get_condition() =>
        "Put what was read into the write's condition, and start again if that fails.",
        "Poné lo leído en la condición de la escritura, y empezá de nuevo si falla.";
    get_conditional_write(service) =>
        "Use a conditional write, so that {service} checks and changes in one call.",
        "Usá una escritura condicional, para que {service} compruebe y cambie en una sola llamada.";
    act_only_then(provider) =>
        "Call {provider} only after that has succeeded.",
        "Llamá a {provider} solo después de que eso haya salido bien.";
    get_shared_lock() => "Have both hold one lock meanwhile.", "Que los dos tengan mientras tanto un mismo lock.";
    get_lock() =>
        "No one call covers them, so hold a lock around them that every other path takes too.",
        "Ninguna llamada las abarca, así que protegelas con un lock que también tomen los demás caminos.";
    get_fencing_token(service) =>
        "Send a fencing token, a number that grows with each attempt, and have {service} refuse a call with an old one.",
        "Mandá un fencing token, un número que crece con cada intento, y que {service} rechace las llamadas con uno viejo.";
    get_more_than_a_lease(provider) =>
        "A lease cannot promise that, so send {provider} a key under which a second holder does no harm.",
        "Un lease no puede prometer eso, así que mandale a {provider} una clave con la que un segundo dueño no haga daño.";
    get_commit_after_work(service) =>
        "Let {service} count the work as done only once it is: commit or acknowledge it afterwards, and never past unfinished work.",
        "Que {service} dé el trabajo por hecho recién cuando lo esté: confirmalo después, y nunca más allá de uno sin terminar.";
    get_same_key_until_sure() =>
        "Nothing can call it back, so repeat it under one key until it gives a clear answer.",
        "Nada puede frenarla, así que repetila con una misma clave hasta tener una respuesta clara.";
    get_outbox(service, other) =>
        "No transaction spans {service} and {other}, so something must finish the rest after a failure, from \
         a record of what is still to do.",
        "Ninguna transacción abarca {service} y {other}, así que algo tiene que terminar el resto después de \
         una falla, a partir de un registro de lo que falta.";
    get_transaction(service) =>
        "Put them into one transaction of {service}.",
        "Ponelas en una sola transacción de {service}.";
    get_transact_write() => "Send them as one transact_write_items.", "Mandalas en un solo transact_write_items.";
    get_script() => "Send them as one MULTI, or one script.", "Mandalas en un solo MULTI, o en un solo script.";
    get_one_row() => "Keep them in one row, and write it once.", "Guardalas en una sola fila, y escribila una vez.";
    get_one_call(service) =>
        "Make them one call, or one transaction, of {service}.",
        "Convertilas en una sola llamada, o una sola transacción, de {service}.";
    get_one_step(service) =>
        "Make them one atomic call of {service}, or hold a lock around them that every other path takes too.",
        "Convertilas en una sola llamada atómica de {service}, o protegelas con un lock que también tomen los demás caminos.";
    get_reordered() => "Move that call there.", "Mové esa llamada ahí.";
    get_key(parameter) =>
        "Pass {parameter}= with a value made from the operation's id.",
        "Pasá {parameter}= con un valor derivado del id de la operación.";
    get_any_key(service) =>
        "Send {service} an idempotency key made from the operation's id, if it takes one.",
        "Mandale a {service} una clave de idempotencia derivada del id de la operación, si acepta una.";
    get_stable_key() =>
        "It has a key, which must be the same each time.",
        "La llamada tiene una clave, que debe ser la misma cada vez.";
    get_lasting_key(service) =>
        "The call has a key, which {service} must keep for longer than any retry takes.",
        "Tiene una clave, que {service} debe guardar por más tiempo que cualquier reintento.";
    get_idempotent_consumer() =>
        "A queue cannot promise that: put an id into the message, and let its consumer skip one that it knows.",
        "Una cola no puede prometer eso: poné un id en el mensaje, y que quien lo consume saltee los que ya conoce.";
    get_own_token() =>
        "Store something with the write by which a repeat can recognise it, and go on as the first try would have.",
        "Guardá con la escritura algo que le permita a una repetición reconocerla, y seguí como en el primer intento.";
    get_unique_row() =>
        "In the same transaction, insert a row under the operation's id, and do nothing if it is there.",
        "En la misma transacción, insertá una fila con el id de la operación, y no hagas nada si ya existe.";
    get_request_token() =>
        "Record the operation's id in the same write, with the condition that it is new.",
        "Registrá el id de la operación en la misma escritura, con la condición de que sea nuevo.";
    get_id_with_the_write() =>
        "Record the operation's id in the same write, and skip a write whose id is known.",
        "Registrá el id de la operación en la misma escritura, y salteá las que traigan un id conocido.";

    with_a_stable_key() =>
        "That may repeat the action, so send it with a stable key.",
        "Eso puede repetir la acción, así que mandala con una clave estable.";
    job_should_finish() =>
        "The job sees the claim and leaves it there. Let it finish the work, free the claim, or hand it to a person.",
        "El job ve la reserva y la deja ahí. Que termine el trabajo, libere la reserva o se la pase a una persona.";
    claims_need_an_owner() =>
        "Give unfinished claims an owner: a job that finishes them, or an expiry.",
        "Dales un responsable a las reservas sin terminar: un job que las termine, o un vencimiento.";
    take_over_pending() =>
        "Let a retry or a job take over what stays pending, find out what happened, and record it.",
        "Que un reintento o un job se haga cargo de lo pendiente, averigüe qué pasó y lo registre.";
    heed_the_claim() =>
        "The atomic claim is there, but its result is not heeded. Go on only if it succeeded.",
        "La reserva atómica está, pero se ignora su resultado. Seguí solo si salió bien.";
    work_then_mark() =>
        "Do the work first, and only then mark, acknowledge or remove its record.",
        "Hacé primero el trabajo, y recién después marcá, confirmá o borrá su registro.";
    stay_with_the_provider() =>
        "Record which provider an operation went to, and stay with that one until it has clearly refused.",
        "Registrá a qué proveedor fue cada operación, y seguí con ese hasta que la rechace con claridad.";
    retry_under_its_key() =>
        "After a timeout, answer RETRY: the call's key makes a repeat safe. Keep REJECTED for a clear refusal.",
        "Después de un timeout, respondé RETRY: la clave hace que repetir sea seguro. Dejá REJECTED para un rechazo claro.";
    wait_for_gaps() =>
        "Do not move the position past a gap that may still fill. Or hand out positions in the order of commit, \
         or mark each entry as done instead.",
        "No avances la posición más allá de un hueco que todavía puede llenarse. O asigná las posiciones en el \
         orden de los commits, o marcá cada entrada como hecha.";
    key_for_each_part() =>
        "Give each part a key of its own, made from the operation's id and the part's name.",
        "Dale a cada parte su propia clave, derivada del id de la operación y del nombre de la parte.";
    record_the_reversal() =>
        "The key is spent once its action is reversed. Record the decision to reverse first, and let every retry go by it.",
        "La clave queda gastada una vez revertida su acción. Registrá primero la decisión de revertir, y que cada reintento se guíe por ella.";
    answer_once_it_is_safe(service) =>
        "Answer only once {service} has confirmed that it will keep the work, or keep a record of your own to send it again from.",
        "Respondé recién cuando {service} confirme que va a conservar el trabajo, o guardá un registro propio para reenviarlo.";
    keep_watching(service) =>
        "{service} can take its result back later. Answer ACCEPTED, and have a job keep looking and do the work again.",
        "{service} puede revertir su resultado más tarde. Respondé ACCEPTED, y que un job siga mirando y rehaga el trabajo.";
    catch_the_error(service) =>
        "Every retry gets the same error from {service}, so catch it. Answer REJECTED only if it proves that nothing was \
         done; otherwise hand the operation to a person.",
        "Cada reintento recibe el mismo error de {service}, así que capturalo. Respondé REJECTED solo si prueba que no se \
         hizo nada; si no, pasale la operación a una persona.";
    look_for_the_id() =>
        "Record the operation's id together with the action, and have every try look for it before acting.",
        "Registrá el id de la operación junto con la acción, y que cada intento lo busque antes de actuar.";
    remember_each() =>
        "Requests can arrive in any order, so remember each one that is done, or ask for a retry at a gap.",
        "Los pedidos pueden llegar en cualquier orden, así que recordá cada uno que se hizo, o pedí un reintento ante un hueco.";
    write_the_parts(service) =>
        "If these are meant to be two different actions, make the second a part of the operation: pass \
         (req, \"receipt\") in place of req, and promise it with does=[{service}, part({service}, \"receipt\")].",
        "Si tienen que ser dos acciones distintas, hacé de la segunda una parte de la operación: pasá \
         (req, \"receipt\") en lugar de req, y prometela con does=[{service}, part({service}, \"receipt\")].";
    list_the_parts(service) =>
        "If these are meant to be two different actions, name them under [http.{service}]: parts = [\"receipt\", \"welcome\"].",
        "Si tienen que ser dos acciones distintas, nombralas en [http.{service}]: parts = [\"receipt\", \"welcome\"].";
    name_the_parts() =>
        "If these are meant to be two different actions, perform and promise the second as a part of the operation.",
        "Si tienen que ser dos acciones distintas, realizá y prometé la segunda como una parte de la operación.";
}
