//! What only diagrams and listings say.

use super::Text;

phrases! {
    not_taken_yet() => "not taken yet: how it would go on", "todavía no pasó: así seguiría";
    what_if_heading() => "What if", "Y si…";
    is_false() => "is false", "es falso";
    is_never_met() => "is never met", "nunca se cumple";
    fails_here() => "fails", "falla";
    continued(first, last) => "Steps {first} to {last}:", "Pasos {first} a {last}:";
}

/// The words of the model language that a diagram shows as they are, with what they mean.
pub(crate) const KEYWORDS: [Text; 9] = [
    Text { en: "DONE", es: "hecho" },
    Text { en: "ACCEPTED", es: "aceptado, se va a hacer" },
    Text { en: "REJECTED", es: "rechazado" },
    Text { en: "RETRY", es: "reintentá" },
    Text { en: "UNKNOWN", es: "no se sabe" },
    Text { en: "Timeout", es: "no hubo respuesta a tiempo" },
    Text { en: "None", es: "nada" },
    Text { en: "True", es: "verdadero" },
    Text { en: "False", es: "falso" },
];

/// The same for the methods and events of the prelude.
pub(crate) const METHODS: [Text; 17] = [
    Text { en: "get", es: "leer" },
    Text { en: "scan", es: "leer todo" },
    Text { en: "put", es: "escribir" },
    Text { en: "insert", es: "escribir si la clave está libre" },
    Text { en: "swap", es: "escribir si no cambió" },
    Text { en: "delete", es: "borrar" },
    Text { en: "act", es: "hacer la acción" },
    Text { en: "find", es: "buscar" },
    Text { en: "cancel", es: "revertir" },
    Text { en: "send", es: "enviar" },
    Text { en: "receive", es: "recibir" },
    Text { en: "ack", es: "confirmar la recepción" },
    Text { en: "review", es: "pasar a una persona" },
    Text { en: "lease_runs_out", es: "vence la reserva" },
    Text { en: "row_is_pruned", es: "se purga la fila" },
    Text { en: "key_expires", es: "vence la clave" },
    Text { en: "message_comes_back", es: "el mensaje vuelve a la cola" },
];
