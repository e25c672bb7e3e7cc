//! The terms of a model, and changes to them.

phrases! {
    term_added(term) => "added {term}", "se agregó {term}";
    term_removed(term) => "removed {term}", "se quitó {term}";
    term_changed(term, old, new) => "changed {term}: {old} → {new}", "cambió {term}: {old} → {new}";
    term_rewritten(term) => "changed the code of {term}", "cambió el código que define {term}";
    no_value() => "nothing", "nada";

    term_request(label) => "request {label}", "el pedido {label}";
    term_assumption(kind) => "assumption \"no {kind}\"", "el supuesto \"no ocurre {kind}\"";
    term_does(services) => "promised action of {services}", "la acción prometida de {services}";
    term_later(services) => "promised later action of {services}", "la acción posterior prometida de {services}";
    term_undoes(services) => "promised undoing of {services}", "la reversión prometida de {services}";
    term_in(term, function) => "{term} in {function}", "{term} en {function}";
    term_service_name() => "the name of a service", "el nombre de un servicio";
    term_may_repeat(service) => "may_repeat of {service}", "may_repeat de {service}";
    term_invariant(name) => "invariant {name}", "el invariante {name}";
    term_goal(name) => "goal {name}", "la meta {name}";
}
