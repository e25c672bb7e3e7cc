//! What was violated, and how a run ends.

phrases! {
    acted_twice(service, id) => "{service} acted twice for {id}", "{service} actuó dos veces por {id}";
    both_acted(one, other, id) =>
        "{one} and {other} both acted for {id}",
        "tanto {one} como {other} actuaron por {id}";
    done_twice(request) => "{request} was carried out twice", "{request} se realizó dos veces";
    falsely_confirmed(request) =>
        "{request} was answered DONE but is not done",
        "{request} recibió DONE pero no está hecho";
    falsely_rejected(request) =>
        "{request} was answered REJECTED but was carried out",
        "{request} recibió REJECTED pero se realizó";
    invariant_is_false(name) => "the invariant {name} is false", "el invariante {name} es falso";
    an_assertion_fails() => "an assertion fails", "falla una aserción";
    never_acts(service, request) => "{service} never acts for {request}", "{service} nunca actúa por {request}";
    never_finishes(request) => "{request} can never finish", "{request} ya no puede terminar";
    goal_is_lost(goals) => "the goal {goals} can no longer be met", "ya no se puede cumplir el objetivo {goals}";
    never_carried_out(request) => "{request} can never be carried out", "{request} ya no se puede realizar";
    a_request() => "a request", "un pedido";
    the_work() => "the work", "el trabajo";
    a_goal_is_lost() => "a goal can no longer be met", "ya no se puede cumplir un objetivo";

    clue_outdated(who, what, seen, rival, changed) =>
        "{who} went by what it saw of {what} at step {seen}, which {rival} changed afterwards (step {changed}).",
        "{who} se guió por lo que vio de {what} en el paso {seen}, que {rival} cambió después (paso {changed}).";
    clue_gone(who, what, seen, rival, changed, missed) =>
        "{who} saw {what} at step {seen}. {rival} then removed that entry (step {changed}), \
         and {who} went on although it found nothing there any more (step {missed}).",
        "{who} vio {what} en el paso {seen}. Después {rival} borró esa entrada (paso {changed}), \
         y {who} siguió aunque ya no encontró nada ahí (paso {missed}).";
    clue_undone(service, undo, repeat) =>
        "The action of {service} was reversed at step {undo}, and the same call at step {repeat} did not bring it back.",
        "La acción de {service} se revirtió en el paso {undo}, y la misma llamada del paso {repeat} no la rehízo.";
    clue_dropped(who, service, call, loss) =>
        "What {who} handed to {service} at step {call} was not yet safe there, and was lost at step {loss}.",
        "Lo que {who} le entregó a {service} en el paso {call} todavía no estaba a salvo, y se perdió en el paso {loss}.";
    clue_duplicate(request, step) =>
        "The sender delivered {request} a second time (step {step}), as any sender may.",
        "El emisor entregó {request} por segunda vez (paso {step}), como puede hacer cualquier emisor.";
    clue_went_on(loss) => "{loss} and went on.", "{loss} y siguió.";
    plain_repeat(id, first, second) =>
        "The action for {id} happened at step {first}, and nothing kept it from happening again at step {second}.",
        "La acción de {id} ocurrió en el paso {first}, y nada impidió que ocurriera de nuevo en el paso {second}.";
    plain_confirmation(answer, services, request) =>
        "The sender was told DONE at step {answer}, although {services} has not done what {request} asks.",
        "El emisor recibió DONE en el paso {answer}, aunque {services} no hizo lo que pide {request}.";
    plain_unreversed(answer, services, request) =>
        "The sender was told DONE at step {answer}, although the action of {services} that {request} should reverse stands.",
        "El emisor recibió DONE en el paso {answer}, aunque sigue en pie la acción de {services} que {request} debía revertir.";
    plain_reversed(answer, service, undo) =>
        "The sender was told REJECTED at step {answer}, which promises that nothing is reversed. Yet {service} \
         reversed its action at step {undo}.",
        "El emisor recibió REJECTED en el paso {answer}, que promete que no se revierte nada. Pero {service} \
         revirtió su acción en el paso {undo}.";
    plain_rejection(answer, service, action) =>
        "The sender was told REJECTED at step {answer}, which promises that nothing is done. Yet {service} \
         acted at step {action}.",
        "El emisor recibió REJECTED en el paso {answer}, que promete que no se hace nada. Pero {service} \
         actuó en el paso {action}.";
    plain_invariant(name, step) =>
        "{name} must be true at every moment. After step {step} it is false.",
        "{name} tiene que cumplirse en todo momento. Después del paso {step} no se cumple.";
    plain_assertion(step) =>
        "At step {step}, something that the code takes for granted turns out to be false.",
        "En el paso {step}, algo que el código da por sentado resulta ser falso.";
    plain_loss(when, harm) =>
        "{when}, {harm}. No order of later steps and no retry repairs that, even if nothing else goes wrong.",
        "{when}, {harm}. Ningún orden de los pasos siguientes ni ningún reintento lo arregla, aunque no \
         falle nada más.";
    plain_harm(when, harm) => "{when}, {harm}.", "{when}, {harm}.";
    after_step(step) => "After step {step}", "Después del paso {step}";
    at_the_start() => "From the very start", "Desde el principio";

    needs(faults) => "needs: {faults}", "requiere: {faults}";
    no_fault() => "no fault", "ninguna falla";
    also_with(faults) => "also with: {faults}", "también con: {faults}";
    remedy_is(remedy) => "Fix: {remedy}", "Solución: {remedy}";
    read_more(name) => "more: unavez explain {name}", "más: unavez explain {name}";

    in_the_end() => "In the end", "Al final";
    sender_knows() => "What the sender knows", "Lo que sabe el emisor";
    really_happened() => "What really happened", "Lo que pasó en realidad";
    account(request, knows, happened) =>
        "{request}: the sender {knows}; {happened}.",
        "{request}: el emisor {knows}; {happened}.";
    the_sender(knows) => "It {knows}", "{knows}";
    never_reached() => "never reached", "nunca se alcanza";
    was_told(answers) => "was told {answers}", "recibió {answers}";
    has_no_answer() => "has no final answer", "no tiene una respuesta final";
    has_given_up() => "has given up", "se rindió";
    nothing_done() => "no action stands", "no hay ninguna acción";
    acted_once(service) => "{service} acted once", "{service} actuó una vez";
    acted_two_times(service) => "{service} acted twice", "{service} actuó dos veces";
    acted_times(service, times) => "{service} acted {times} times", "{service} actuó {times} veces";
    acted_for_other(service, request) => "{service} acted for {request} instead", "{service} actuó por {request} en su lugar";
    did_not_act(service) => "{service} did not act", "{service} no actuó";
    action_is_reversed(service) => "no action of {service} stands", "no queda ninguna acción de {service}";
    with_a_person() => "a person has taken it over", "quedó a cargo de una persona";
    waits_at(name, call) => "{name} waits at {call}.", "{name} espera en {call}.";
    still_in_flight(call) => "{call} is still on its way.", "{call} sigue en camino.";

    why_heading() => "Why", "Por qué";
    remedy_heading() => "What to change", "Qué cambiar";
    steps_heading() => "The steps as text", "Los pasos como texto";
    page_title() => "unavez report", "Informe de unavez";
}
