//! Two sentences for each shape of evidence. Arguments that name a step hold its number.

phrases! {
    loss_crash(who, step) => "{who} crashed (step {step})", "{who} se cayó (paso {step})";
    loss_timeout(who, step) => "{who} got a timeout (step {step})", "{who} recibió un timeout (paso {step})";
    loss_error(who, step) => "{who} met an error (step {step})", "{who} recibió un error (paso {step})";
    loss_answer(who, step) =>
        "the answer of {who} was lost (step {step})",
        "la respuesta de {who} se perdió (paso {step})";

    why_race(key, first, second) =>
        "Both attempts saw {key} as free (steps {first} and {second}) before either claimed it. So both went \
         ahead, each as if it were the only one.",
        "Los dos intentos vieron que {key} estaba libre (pasos {first} y {second}) antes de que alguno lo \
         reservara. Así que los dos siguieron, cada uno como si fuera el único.";
    why_race_on(key, value, first, second) =>
        "Both attempts read {key} as {value} (steps {first} and {second}) before either claimed it. So both \
         went ahead, each as if it were the only one.",
        "Los dos intentos leyeron que {key} valía {value} (pasos {first} y {second}) antes de que alguno lo \
         reservara. Así que los dos siguieron, cada uno como si fuera el único.";
    why_rewritten(key, write, loss, repeat) =>
        "{key} was changed at step {write}, but {loss}, so the news was lost. The same change was then \
         applied a second time (step {repeat}).",
        "{key} cambió en el paso {write}, pero {loss} y la noticia se perdió. Después el mismo cambio se \
         aplicó por segunda vez (paso {repeat}).";
    why_timeout_noted(who, timeout, note, answer, action) =>
        "{who} got a timeout (step {timeout}), which does not say what happened, and recorded a failure (step \
         {note}). That became the answer REJECTED (step {answer}), although the action happened (step {action}).",
        "{who} recibió un timeout (paso {timeout}), que no dice qué pasó, y registró un fracaso (paso {note}). \
         De ahí salió la respuesta REJECTED (paso {answer}), aunque la acción ocurrió (paso {action}).";
    why_removed(owner, key, write, who, removal) =>
        "{owner} wrote {key} at step {write}. {who} removed it at step {removal} as if it were its own, although \
         it was still needed.",
        "{owner} escribió {key} en el paso {write}. {who} lo borró en el paso {removal} como si fuera suyo, \
         aunque todavía hacía falta.";
    why_repeated(service, action, loss, repeat) =>
        "{service} acted at step {action}, but {loss}, so the news was lost. The next try could not tell that \
         from nothing having happened, and acted again (step {repeat}).",
        "{service} actuó en el paso {action}, pero {loss} y la noticia se perdió. El reintento no pudo \
         distinguir eso de que no hubiera pasado nada, y actuó de nuevo (paso {repeat}).";
    why_repeated_late(call, repeat, arrival) =>
        "The call at step {call} seemed to fail but was still under way, and it acted at step {arrival} with nobody \
         listening. The next try knew nothing of that, and acted too (step {repeat}).",
        "La llamada del paso {call} pareció fallar pero seguía en curso, y actuó en el paso {arrival} sin que \
         nadie se enterara. El reintento no sabía nada de eso, y también actuó (paso {repeat}).";
    why_unrecorded(service, action, loss) =>
        "{service} acted at step {action}, but {loss}, so the news was lost. No retry ever finds out, and the \
         request stays pending for ever.",
        "{service} actuó en el paso {action}, pero {loss} y la noticia se perdió. Ningún reintento se entera, \
         y el pedido queda pendiente para siempre.";
    why_early_mark(key, mark, who, read, answer) =>
        "{key} was marked at step {mark}, before the action had happened. {who} took that mark for finished \
         work (step {read}) and answered DONE (step {answer}).",
        "{key} se marcó en el paso {mark}, antes de que ocurriera la acción. {who} tomó esa marca por trabajo \
         terminado (paso {read}) y respondió DONE (paso {answer}).";
    why_orphan(key, claim, loss) =>
        "{key} was claimed at step {claim}, but {loss} and left the claim behind. Nothing frees it, so it \
         holds back every later attempt.",
        "{key} se reservó en el paso {claim}, pero {loss} y la reserva quedó abandonada. Nada la libera, así \
         que frena a todos los intentos siguientes.";
    why_timeout_rejected(loss, answer, service, action) =>
        "{loss}, which does not say what happened, and answered REJECTED (step \
         {answer}). In fact {service} acted (step {action}).",
        "{loss}, que no dice qué pasó, y respondió REJECTED (paso {answer}). \
         En realidad {service} actuó (paso {action}).";
    why_two_keys(service, key, first, other_key, second) =>
        "One operation reached {service} under two keys: {key} (step {first}) and {other_key} (step {second}). \
         The second key looked like new work, so the action was repeated.",
        "Una misma operación llegó a {service} con dos claves: {key} (paso {first}) y {other_key} (paso \
         {second}). La segunda clave pareció trabajo nuevo, así que la acción se repitió.";
    why_shared_key(owner, key, write, request, read) =>
        "{owner} used the key {key} (step {write}). {request} is another operation, but it came with the same \
         key (step {read}) and was taken for a repeat.",
        "{owner} usó la clave {key} (paso {write}). {request} es otra operación, pero vino con la misma clave \
         (paso {read}) y se la tomó por una repetición.";
    why_parts_share_key(key, write, read) =>
        "One part of the operation used the key {key} (step {write}). Another part came with the same key (step \
         {read}) and was taken for a repeat.",
        "Una parte de la operación usó la clave {key} (paso {write}). Otra parte vino con la misma clave (paso \
         {read}) y se la tomó por una repetición.";
    why_hidden_payload(key, payload, write, other_payload, read, answer) =>
        "{key} was recorded for the payload {payload} (step {write}). A request with {other_payload} found that \
         key (step {read}) and was answered {answer}, although it asks for something else.",
        "{key} se registró con el contenido {payload} (paso {write}). Un pedido con {other_payload} encontró \
         esa clave (paso {read}) y recibió {answer}, aunque pide otra cosa.";
    why_forgotten_key(service, key, write, expiry, miss) =>
        "{service} stored {key} at step {write} and forgot it at step {expiry}. The same key came again after \
         that (step {miss}) and looked like new work.",
        "{service} guardó {key} en el paso {write} y lo olvidó en el paso {expiry}. La misma clave volvió \
         después (paso {miss}) y pareció trabajo nuevo.";
    why_lost_lease(holder, claim, expiry, rival, takeover) =>
        "The claim that {holder} took at step {claim} ran out at step {expiry}, while {holder} was still running. \
         {rival} took over (step {takeover}), and nothing told {holder} to stop.",
        "La reserva que {holder} tomó en el paso {claim} venció en el paso {expiry}, mientras {holder} seguía \
         corriendo. {rival} tomó su lugar (paso {takeover}), y nada le avisó a {holder} que parara.";
    why_stale(search, service, write, who) =>
        "The lookup at step {search} did not show what {service} had already done at step {write}. {who} took \
         that outdated result for the truth and went on.",
        "La consulta del paso {search} no mostró lo que {service} ya había hecho en el paso {write}. {who} tomó \
         ese resultado viejo por cierto y siguió.";
    why_overtaken(call, search, who, arrival) =>
        "The call at step {call} seemed to fail but was still under way, so the lookup at step {search} found no \
         sign of it. {who} took that as proof that it would never happen, yet it did (step {arrival}).",
        "La llamada del paso {call} pareció fallar pero seguía en curso, así que la consulta del paso {search} no \
         la encontró. {who} lo tomó como prueba de que nunca iba a ocurrir, pero ocurrió (paso {arrival}).";
    why_half_acted(service, action, missing) =>
        "{service} acted at step {action}, but {missing} never did. The two belong together, and nothing \
         finishes the one or reverses the other.",
        "{service} actuó en el paso {action}, pero {missing} nunca lo hizo. Las dos acciones van juntas, y nada \
         completa una ni revierte la otra.";
    why_half_written(service, write, loss, skip) =>
        "The write to {service} happened at step {write}, but {loss} and the write that belongs with it never \
         did. The retry found the first write (step {skip}) and skipped the second as well.",
        "La escritura en {service} ocurrió en el paso {write}, pero {loss} y la que va con ella nunca ocurrió. \
         El reintento encontró la primera (paso {skip}) y también se salteó la segunda.";
    why_half_lost(service, write, loss) =>
        "The write to {service} happened at step {write}, but {loss} and the write that belongs with it never \
         did. Nothing is left that would try the second one again.",
        "La escritura en {service} ocurrió en el paso {write}, pero {loss} y la que va con ella nunca ocurrió. \
         No queda nada que vuelva a intentar la segunda.";
    why_removed_first(service, removal, loss) =>
        "The note of the work was removed from {service} at step {removal}, but {loss} before the work was done. \
         Nothing is left that would bring it back.",
        "El aviso del trabajo se borró de {service} en el paso {removal}, pero {loss} antes de que se hiciera. No \
         queda nada que lo traiga de vuelta.";
    why_own_write(key, write, read) =>
        "This same operation had already written {key} at step {write}. Its retry ran into that write (step \
         {read}) and took it for someone else's.",
        "Esta misma operación ya había escrito {key} en el paso {write}. Su reintento chocó con esa escritura \
         (paso {read}) y la tomó por ajena.";
    why_undone(owner, service, action, who, undo) =>
        "{owner} made {service} act at step {action}. {who} reversed that action at step {undo}, although it \
         was not its own and was still needed.",
        "{owner} hizo actuar a {service} en el paso {action}. {who} revirtió esa acción en el paso {undo}, \
         aunque no era suya y todavía hacía falta.";
    why_released(owner, key, claim, who, removal) =>
        "{owner} claimed {key} at step {claim}. {who} removed that claim at step {removal} although it was not \
         its own, which let a second attempt in.",
        "{owner} reservó {key} en el paso {claim}. {who} borró esa reserva en el paso {removal} aunque no era \
         suya, y eso dejó entrar a un segundo intento.";
    why_reordered(early, key, first, late, second) =>
        "{early} reached {key} first (step {first}), and {late} came after it (step {second}). Requests can \
         arrive in either order, and in this one the wrong request has the last word.",
        "{early} llegó primero a {key} (paso {first}), y {late} llegó después (paso {second}). Los pedidos \
         pueden llegar en cualquier orden, y en este la última palabra la tiene el equivocado.";
    why_overwritten(who, key, read, rival, lost, write) =>
        "{who} read {key} at step {read}, and {rival} then changed it (step {lost}). At step {write} {who} wrote \
         a value based on its old read, which erased that change.",
        "{who} leyó {key} en el paso {read}, y después {rival} lo cambió (paso {lost}). En el paso {write} {who} \
         escribió un valor basado en su lectura vieja, y eso borró el cambio.";
    holds_since(who, key, step) => "{who} holds {key} (step {step})", "{who} tiene {key} (paso {step})";
    why_cycle(holds) =>
        "{holds}. Each waits for what another holds, so none of them can go on.",
        "{holds}. Cada uno espera lo que tiene otro, así que ninguno puede seguir.";
    why_outdated(who, what, read, rival, change, act) =>
        "{who} read {what} at step {read}, and went by that at step {act}. But {rival} made it untrue (step {change}).",
        "{who} leyó {what} en el paso {read}, y se guió por eso en el paso {act}. Pero {rival} hizo que dejara de \
         ser cierto (paso {change}).";
    why_parked(who, check, key, park, rival, look) =>
        "Going by what it saw at step {check}, {who} left {key} for {rival} to pick up (step {park}). But {rival} \
         had already looked and found nothing (step {look}), and nobody looks again.",
        "Por lo que vio en el paso {check}, {who} dejó {key} para que lo tomara {rival} (paso {park}). Pero \
         {rival} ya había mirado sin encontrar nada (paso {look}), y nadie vuelve a mirar.";
    why_announced(who, service, publish, rival, what, look) =>
        "{who} sent word through {service} at step {publish}, and {rival} went on from there to read {what} (step {look}).",
        "{who} avisó por medio de {service} en el paso {publish}, y a partir de eso {rival} leyó {what} (paso {look}).";
    visible_at(who, write) =>
        "What {who} had announced became visible only at step {write}.",
        "Lo que {who} había anunciado recién se hizo visible en el paso {write}.";
    not_yet_visible(who) =>
        "What {who} had announced was not visible yet.",
        "Lo que {who} había anunciado todavía no era visible.";
    why_replayed(service, first, failure, second) =>
        "The part at {service} was finished at step {first}. In a later part {failure}, and the retry started from \
         the top and did the finished one again (step {second}).",
        "La parte de {service} terminó en el paso {first}. En una parte posterior {failure}, y el reintento empezó \
         desde el principio y repitió la que ya estaba hecha (paso {second}).";
    why_unguarded(service, first, who, second) =>
        "{service} did the work at step {first}. {who} looked at nothing that could have told it so, and had it \
         done again (step {second}).",
        "{service} hizo el trabajo en el paso {first}. {who} no miró nada que se lo hubiera dicho, y lo mandó \
         hacer de nuevo (paso {second}).";
    why_in_memory(who, key, service, write) =>
        "{who} noted {key} in {service}, which is in the memory of its process (step {write}).",
        "{who} anotó {key} en {service}, que está en la memoria de su proceso (paso {write}).";
    why_restarted(restart, who, miss) =>
        "That process restarted (step {restart}), so {who} found nothing there (step {miss}).",
        "Ese proceso se reinició (paso {restart}), así que {who} no encontró nada ahí (paso {miss}).";
    why_other_process(who, miss) =>
        "{who} ran in another process, and found nothing in its own copy (step {miss}).",
        "{who} corrió en otro proceso, y no encontró nada en su propia copia (paso {miss}).";
    why_unfenced(call, who, work, arrival) =>
        "The call at step {call} seemed to fail but was still under way, and {who} went on without it (step {work}). \
         It then landed in that later work (step {arrival}), and nothing turned it away.",
        "La llamada del paso {call} pareció fallar pero seguía en curso, y {who} siguió sin ella (paso {work}). \
         Después cayó sobre ese trabajo posterior (paso {arrival}), y nada la rechazó.";
    why_superseded(who, work, earlier, call) =>
        "{who} had taken over the request (step {work}), but the earlier attempt {earlier} was still running. Its \
         call landed in that later work (step {call}), and nothing turned it away.",
        "{who} ya se había hecho cargo del pedido (paso {work}), pero el intento anterior {earlier} seguía \
         corriendo. Su llamada cayó sobre ese trabajo posterior (paso {call}), y nada la rechazó.";
    why_behind_cursor(who, service, scan, cursor, advance, entry) =>
        "{who} listed {service} (step {scan}) and moved {cursor} on (step {advance}). Another entry appeared \
         only at step {entry}, behind that position, where nobody looks again.",
        "{who} listó {service} (paso {scan}) y avanzó {cursor} (paso {advance}). Otra entrada recién \
         apareció en el paso {entry}, detrás de esa posición, donde nadie vuelve a mirar.";
    why_past_unfinished(cursor, advance, loss) =>
        "{cursor} moved on at step {advance}, but {loss} with work up to that position still to do. Whoever goes \
         on from there skips it.",
        "{cursor} avanzó en el paso {advance}, pero {loss} y quedaba trabajo anterior a esa posición. Quien sigue \
         desde ahí lo saltea.";
    why_below_mark(other, cursor, advance, request, read) =>
        "{other} came first and moved {cursor} on (step {advance}). {request} lies behind that position, and so was \
         taken for done (step {read}).",
        "{other} llegó primero y avanzó {cursor} (paso {advance}). {request} queda detrás de esa posición, y por \
         eso se lo dio por hecho (paso {read}).";
}
