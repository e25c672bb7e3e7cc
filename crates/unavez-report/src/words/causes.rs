//! What each cause is, and what to do about it.

use super::Text;
use crate::causes::Cause;

/// The entry of one cause.
pub(crate) struct Entry {
    pub title: Text,
    pub text: Text,
    pub remedy: Text,
}

pub(crate) fn entry(cause: Cause) -> Entry {
    match cause {
        Cause::CheckThenInsert => CHECK_THEN_INSERT,
        Cause::LostConfirmation => LOST_CONFIRMATION,
        Cause::ConfirmedTooEarly => CONFIRMED_TOO_EARLY,
        Cause::OrphanedReservation => ORPHANED_RESERVATION,
        Cause::TimeoutAsFailure => TIMEOUT_AS_FAILURE,
        Cause::UnstableKey => UNSTABLE_KEY,
        Cause::KeyCollision => KEY_COLLISION,
        Cause::ChangedPayload => CHANGED_PAYLOAD,
        Cause::ExpiredKey => EXPIRED_KEY,
        Cause::ExpiredLease => EXPIRED_LEASE,
        Cause::StaleRead => STALE_READ,
        Cause::LateRequest => LATE_REQUEST,
        Cause::DualWrite => DUAL_WRITE,
        Cause::OwnWriteAsConflict => OWN_WRITE_AS_CONFLICT,
        Cause::WrongUndo => WRONG_UNDO,
        Cause::OutOfOrder => OUT_OF_ORDER,
        Cause::LostUpdate => LOST_UPDATE,
        Cause::Deadlock => DEADLOCK,
        Cause::NoGuard => NO_GUARD,
        Cause::CheckThenAct => CHECK_THEN_ACT,
        Cause::LostWakeup => LOST_WAKEUP,
        Cause::PublishedBeforeCommit => PUBLISHED_BEFORE_COMMIT,
        Cause::SkippedByCursor => SKIPPED_BY_CURSOR,
        Cause::ReplayedStep => REPLAYED_STEP,
        Cause::VolatileGuard => VOLATILE_GUARD,
        Cause::UnfencedRequest => UNFENCED_REQUEST,
    }
}

const CHECK_THEN_INSERT: Entry = Entry {
    title: Text { en: "check-then-insert race", es: "carrera entre consultar e insertar" },
    text: Text {
        en: "Two overlapping attempts both see a key as free before either claims it. The check and the \
             claim are separate steps, so the second attempt fits between them.",
        es: "Dos intentos que se superponen ven libre una clave antes de que alguno la reserve. La \
             consulta y la reserva son pasos separados, y el segundo intento entra en el medio.",
    },
    remedy: Text {
        en: "Claim the key in one atomic step, before acting, and let only the winner go on.",
        es: "Reservá la clave en un solo paso atómico, antes de actuar, y dejá seguir solo al que gana.",
    },
};

const LOST_CONFIRMATION: Entry = Entry {
    title: Text { en: "lost confirmation", es: "confirmación perdida" },
    text: Text {
        en: "The action happens, and the news of it is not recorded or does not arrive. From outside that \
             looks just like an action that never happened, so it is repeated, or stays pending for ever.",
        es: "La acción ocurre, y la noticia no se registra o no llega. Desde afuera se ve igual que una \
             acción que nunca ocurrió, así que se repite, o queda pendiente para siempre.",
    },
    remedy: Text {
        en: "Make the action safe to repeat: always send it to the same provider with the same key, or \
             commit it together with its record. Failing that, reserve first and hand doubtful cases to a \
             person.",
        es: "Hacé que repetir la acción sea seguro: mandala siempre al mismo proveedor con la misma \
             clave, o guardala junto con su registro en una transacción. Si no podés, reservá primero y \
             pasale los casos dudosos a una persona.",
    },
};

const CONFIRMED_TOO_EARLY: Entry = Entry {
    title: Text { en: "confirmed too early", es: "confirmación prematura" },
    text: Text {
        en: "DONE rests on a mark that is written before the action. The mark only shows that some \
             attempt began; that attempt may still be running, or may have died.",
        es: "El DONE se apoya en una marca que se escribe antes de la acción. La marca solo muestra que \
             un intento empezó; ese intento puede seguir corriendo, o haberse caído.",
    },
    remedy: Text {
        en: "Keep \"reserved\" apart from \"done\". Write \"done\" after the action, and answer DONE only \
             on that.",
        es: "Separá \"reservado\" de \"hecho\". Escribí \"hecho\" después de la acción, y respondé DONE \
             solo con eso.",
    },
};

const ORPHANED_RESERVATION: Entry = Entry {
    title: Text { en: "orphaned reservation", es: "reserva huérfana" },
    text: Text {
        en: "A claim outlives the attempt that made it. Nothing was done, and nothing frees the claim, so \
             every retry is turned away as if the work were still under way.",
        es: "Una reserva sobrevive al intento que la hizo. No se hizo nada, y nada libera la reserva, así \
             que cada reintento rebota como si el trabajo siguiera en curso.",
    },
    remedy: Text {
        en: "Give unfinished claims an owner: a job that finishes them, or an expiry. Either may repeat \
             the action, so send it with a stable key.",
        es: "Dales un responsable a las reservas sin terminar: un proceso que las complete, o un \
             vencimiento. Los dos pueden repetir la acción, así que mandala con una clave estable.",
    },
};

const TIMEOUT_AS_FAILURE: Entry = Entry {
    title: Text { en: "timeout taken for failure", es: "timeout tomado como fracaso" },
    text: Text {
        en: "An unknown outcome is answered as REJECTED. A timeout only says that no reply came: the call \
             may have worked, or may still arrive.",
        es: "Un resultado desconocido se responde como REJECTED. Un timeout solo dice que no llegó \
             respuesta: la llamada pudo haber funcionado, o puede llegar todavía.",
    },
    remedy: Text {
        en: "After a timeout, answer RETRY and repeat the call with the same key. Keep REJECTED for a \
             clear refusal.",
        es: "Después de un timeout, respondé RETRY y repetí la llamada con la misma clave. Dejá REJECTED \
             para una negativa clara.",
    },
};

const UNSTABLE_KEY: Entry = Entry {
    title: Text { en: "unstable key", es: "clave inestable" },
    text: Text {
        en: "One operation reaches the provider under two keys, because the key comes from the attempt or \
             the message and not from the operation. The provider sees two operations.",
        es: "Una operación llega al proveedor con dos claves, porque la clave sale del intento o del \
             mensaje y no de la operación. El proveedor ve dos operaciones.",
    },
    remedy: Text {
        en: "Derive the key from the operation's id, so that every attempt and every path uses the same \
             one.",
        es: "Derivá la clave del id de la operación, para que todos los intentos y todos los caminos usen \
             la misma.",
    },
};

const KEY_COLLISION: Entry = Entry {
    title: Text { en: "key collision", es: "colisión de claves" },
    text: Text {
        en: "Two operations share one key, because it is made from their content or leaves out part of \
             their identity. The second is taken for a repeat of the first and is never carried out.",
        es: "Dos operaciones comparten una clave, porque sale de su contenido o deja afuera parte de su \
             identidad. La segunda pasa por una repetición de la primera y nunca se realiza.",
    },
    remedy: Text {
        en: "Build the key from all that identifies the operation, such as the account and its reference, \
             and not from its content.",
        es: "Armá la clave con todo lo que identifica a la operación, como la cuenta y su referencia, y \
             no con su contenido.",
    },
};

const CHANGED_PAYLOAD: Entry = Entry {
    title: Text { en: "changed payload", es: "contenido cambiado" },
    text: Text {
        en: "A known key hides a different payload. Only the key is compared, so a request that asks for \
             something else gets the first one's confirmation.",
        es: "Una clave conocida tapa un contenido distinto. Solo se compara la clave, así que un pedido \
             que pide otra cosa recibe la confirmación del primero.",
    },
    remedy: Text {
        en: "Store the payload with the key, compare it on every repeat, and reject a mismatch.",
        es: "Guardá el contenido junto con la clave, comparalo en cada repetición y rechazá el pedido si \
             no coincide.",
    },
};

const EXPIRED_KEY: Entry = Entry {
    title: Text { en: "expired key", es: "clave vencida" },
    text: Text {
        en: "A key is forgotten before the last retry arrives, and that retry looks like a new operation.",
        es: "Una clave se olvida antes de que llegue el último reintento, y ese reintento parece una \
             operación nueva.",
    },
    remedy: Text {
        en: "Keep keys for longer than any retry can take, and state that as an assumption; or keep a \
             lasting record of your own.",
        es: "Conservá las claves más tiempo del que puede tardar cualquier reintento, y declaralo como \
             supuesto; o llevá un registro propio que no venza.",
    },
};

const EXPIRED_LEASE: Entry = Entry {
    title: Text { en: "expired lease", es: "reserva vencida" },
    text: Text {
        en: "A lease runs out under a holder that is slow, not dead. Another attempt takes over, and the \
             first wakes up and carries on as if it still held the lease.",
        es: "Una reserva con vencimiento se le vence a un dueño que está lento, no caído. Otro intento \
             toma su lugar, y el primero se despierta y sigue como si todavía la tuviera.",
    },
    remedy: Text {
        en: "Do not count on the lease alone. Have the service that acts refuse the second holder, by a \
             stable key or a fencing token.",
        es: "No confíes solo en la reserva. Hacé que el servicio que actúa frene al segundo dueño, con \
             una clave estable o un token de exclusión.",
    },
};

const STALE_READ: Entry = Entry {
    title: Text { en: "stale read", es: "lectura desactualizada" },
    text: Text {
        en: "An empty search is taken as proof of absence, but the replica or index that answered it lags \
             behind what has happened.",
        es: "Una búsqueda vacía se toma como prueba de que algo no existe, pero la réplica o el índice \
             que la respondió viene atrasado.",
    },
    remedy: Text {
        en: "Trust a search only when it finds something. When it is empty, repeat the action with a \
             stable key, read from the primary, or ask a person.",
        es: "Confiá en una búsqueda solo cuando encuentra algo. Si vuelve vacía, repetí la acción con una \
             clave estable, leé del primario o consultá a una persona.",
    },
};

const LATE_REQUEST: Entry = Entry {
    title: Text { en: "late request", es: "llamada tardía" },
    text: Text {
        en: "An empty search is taken as proof of absence, but a call that timed out is still on its way. \
             The search is right when it runs, and wrong a moment later.",
        es: "Una búsqueda vacía se toma como prueba de que algo no existe, pero una llamada que dio \
             timeout sigue en camino. La búsqueda acierta cuando corre, y se equivoca un momento después.",
    },
    remedy: Text {
        en: "Treat the outcome as unknown even when a lookup finds nothing. Repeat the call with the same \
             key, and clean up only after a clear refusal.",
        es: "Tratá el resultado como desconocido aunque la consulta no encuentre nada. Repetí la llamada \
             con la misma clave, y limpiá solo después de una negativa clara.",
    },
};

const DUAL_WRITE: Entry = Entry {
    title: Text { en: "dual write", es: "escritura doble" },
    text: Text {
        en: "Two writes belong together but do not commit together. Something interrupts the attempt \
             between them, and only one ever happens.",
        es: "Dos escrituras van juntas pero no se guardan juntas. Algo interrumpe el intento entre las \
             dos, y solo ocurre una.",
    },
    remedy: Text {
        en: "Record the whole intent in one write, and let a job carry out the rest from that record \
             until it is done: an outbox.",
        es: "Registrá toda la intención en una sola escritura, y dejá que un proceso haga el resto a \
             partir de ese registro hasta terminar: un outbox.",
    },
};

const OWN_WRITE_AS_CONFLICT: Entry = Entry {
    title: Text { en: "own write taken for a conflict", es: "escritura propia tomada como conflicto" },
    text: Text {
        en: "A retry takes its own earlier write for someone else's. The first try worked, so the second \
             fails its condition and reports a conflict.",
        es: "Un reintento toma su propia escritura anterior por la de otro. El primer intento funcionó, \
             así que el segundo no cumple la condición e informa un conflicto.",
    },
    remedy: Text {
        en: "Store a token that is the same on every try with the write, and count a conflict with your \
             own token as success.",
        es: "Guardá con la escritura un token que sea igual en cada intento, y contá como éxito un \
             conflicto con tu propio token.",
    },
};

const WRONG_UNDO: Entry = Entry {
    title: Text { en: "wrong undo", es: "reversión equivocada" },
    text: Text {
        en: "One attempt reverses what another has done. Its cleanup assumes that all it finds is its own \
             half-finished work.",
        es: "Un intento revierte lo que hizo otro. Su limpieza supone que todo lo que encuentra es \
             trabajo suyo a medio hacer.",
    },
    remedy: Text {
        en: "Undo only what this attempt itself did. Count work that is already there as success.",
        es: "Revertí solo lo que hizo este mismo intento. Contá como éxito el trabajo que ya estaba.",
    },
};

const OUT_OF_ORDER: Entry = Entry {
    title: Text { en: "out of order", es: "fuera de orden" },
    text: Text {
        en: "The result depends on which of two requests arrives first, and the sender promises no order.",
        es: "El resultado depende de cuál de dos pedidos llega primero, y el emisor no promete ningún \
             orden.",
    },
    remedy: Text {
        en: "Make both orders end alike: let either request create the record, and never let an older \
             version replace a newer one.",
        es: "Hacé que los dos órdenes terminen igual: dejá que cualquiera de los pedidos cree el \
             registro, y nunca dejes que una versión vieja pise una nueva.",
    },
};

const LOST_UPDATE: Entry = Entry {
    title: Text { en: "lost update", es: "actualización perdida" },
    text: Text {
        en: "Two attempts read a value, and each writes back a change to it. The later write is based on \
             the old value and erases the earlier one.",
        es: "Dos intentos leen un valor, y cada uno escribe su cambio. La segunda escritura parte del \
             valor viejo y borra la primera.",
    },
    remedy: Text {
        en: "Change the value in one atomic step, or write only if it is still what you read, and start \
             again if not.",
        es: "Cambiá el valor en un solo paso atómico, o escribí solo si sigue siendo el que leíste, y si \
             no, empezá de nuevo.",
    },
};

const DEADLOCK: Entry = Entry {
    title: Text { en: "deadlock", es: "bloqueo mutuo" },
    text: Text {
        en: "Each of several attempts holds something and waits for what another holds. None can go on, \
             so none lets go.",
        es: "Cada uno de varios intentos tiene algo y espera lo que tiene otro. Ninguno puede seguir, así \
             que ninguno suelta.",
    },
    remedy: Text {
        en: "Take locks in one fixed order everywhere, or take them all in one step.",
        es: "Tomá los locks siempre en el mismo orden, o tomalos todos en un solo paso.",
    },
};

const NO_GUARD: Entry = Entry {
    title: Text { en: "no guard", es: "sin protección" },
    text: Text {
        en: "The same work arrives twice, as any sender or queue may deliver it, and nothing looks \
             whether it has been done before doing it again.",
        es: "El mismo trabajo llega dos veces, como puede pasar con cualquier emisor o cola, y nada se \
             fija si ya se hizo antes de hacerlo de nuevo.",
    },
    remedy: Text {
        en: "Send the action with a key made from the operation's id, or claim that id in one atomic step \
             before acting.",
        es: "Mandá la acción con una clave derivada del id de la operación, o reservá ese id en un solo \
             paso atómico antes de actuar.",
    },
};

const CHECK_THEN_ACT: Entry = Entry {
    title: Text { en: "check-then-act race", es: "carrera entre consultar y actuar" },
    text: Text {
        en: "An attempt reads something and decides. Before it acts, another attempt makes that read \
             untrue, and the first goes ahead all the same.",
        es: "Un intento lee algo y decide. Antes de que actúe, otro intento hace que esa lectura deje de \
             ser cierta, y el primero sigue igual.",
    },
    remedy: Text {
        en: "Make the step that acts check the condition itself, or keep others from changing it until \
             then.",
        es: "Hacé que el paso que actúa compruebe él mismo la condición, o impedí que otros la cambien \
             hasta entonces.",
    },
};

const LOST_WAKEUP: Entry = Entry {
    title: Text { en: "lost wakeup", es: "aviso perdido" },
    text: Text {
        en: "One attempt parks work for another to pick up, just as that one looks, finds none and \
             leaves. Each counts on the other, and the work waits for ever.",
        es: "Un intento deja trabajo para que lo tome otro, justo cuando ese mira, no encuentra nada y se \
             va. Cada uno cuenta con el otro, y el trabajo espera para siempre.",
    },
    remedy: Text {
        en: "Have each side write first and look afterwards, or do both under one lock. Failing that, let \
             a job sweep up parked work.",
        es: "Que cada lado escriba primero y mire después, o que haga las dos cosas bajo un mismo lock. \
             Si no, que un job recoja el trabajo que quedó esperando.",
    },
};

const PUBLISHED_BEFORE_COMMIT: Entry = Entry {
    title: Text { en: "published before commit", es: "publicado antes del commit" },
    text: Text {
        en: "A message goes out before the data that it announces is visible. Its consumer is quick, \
             finds nothing or an old value, and goes by that.",
        es: "Un mensaje sale antes de que sean visibles los datos que anuncia. Quien lo consume es \
             rápido, no encuentra nada o encuentra un valor viejo, y se guía por eso.",
    },
    remedy: Text {
        en: "Make the data visible first and send afterwards, best from an outbox that commits with it. \
             Or let the consumer try again when the data is missing.",
        es: "Hacé visibles los datos primero y enviá después, mejor desde un outbox que se confirme con \
             ellos. O que quien consume reintente cuando falten los datos.",
    },
};

const SKIPPED_BY_CURSOR: Entry = Entry {
    title: Text { en: "skipped by a cursor", es: "salteado por un cursor" },
    text: Text {
        en: "A saved position says that everything up to it is done. It moves past work that is \
             unfinished or not yet visible, and nobody goes back for that.",
        es: "Una posición guardada dice que todo lo anterior está hecho. Avanza más allá de un trabajo \
             sin terminar o todavía invisible, y nadie vuelve a buscarlo.",
    },
    remedy: Text {
        en: "Save a position only once all the work up to and at it is done, and make that work safe to \
             repeat.",
        es: "Guardá una posición recién cuando esté hecho todo el trabajo hasta ella inclusive, y hacé \
             que ese trabajo se pueda repetir.",
    },
};

const REPLAYED_STEP: Entry = Entry {
    title: Text { en: "replayed step", es: "paso repetido" },
    text: Text {
        en: "Work has several parts, and a later one fails. The retry starts from the top, and repeats a \
             part that was finished.",
        es: "Un trabajo tiene varias partes, y falla una de las últimas. El reintento empieza desde el \
             principio, y repite una parte que ya estaba terminada.",
    },
    remedy: Text {
        en: "Give each part a key or a record of its own, so that a retry passes over those that are \
             done.",
        es: "Dale a cada parte su propia clave o su propio registro, para que un reintento saltee las que \
             ya están hechas.",
    },
};

const VOLATILE_GUARD: Entry = Entry {
    title: Text { en: "guard in memory", es: "protección en memoria" },
    text: Text {
        en: "What keeps work from being done twice is in the memory of one process. Another replica never \
             had it, and a restart loses it.",
        es: "Lo que evita que un trabajo se haga dos veces está en la memoria de un proceso. Otra réplica \
             nunca lo tuvo, y un reinicio lo pierde.",
    },
    remedy: Text {
        en: "Keep the guard in a store that all processes share and that outlives them.",
        es: "Guardá la protección en un almacén que compartan todos los procesos y que los sobreviva.",
    },
};

const UNFENCED_REQUEST: Entry = Entry {
    title: Text { en: "unfenced request", es: "llamada sin fencing" },
    text: Text {
        en: "An attempt is given up for lost, and a later one goes on. A call of the earlier one then \
             lands in that later work, and the service cannot tell that it is out of date.",
        es: "Se da por perdido un intento, y otro posterior sigue adelante. Después una llamada del \
             primero cae sobre ese trabajo, y el servicio no puede saber que está vencida.",
    },
    remedy: Text {
        en: "Make the write conditional on a version or on the attempt's own token, so that the service \
             refuses one that is out of date.",
        es: "Condicioná la escritura a una versión o al token del propio intento, para que el servicio \
             rechace la que esté vencida.",
    },
};
