//! The limits on a model. `docs/python.md` states them.

/// Bytes in one file.
pub const FILE_BYTES: usize = 2_000_000;
/// Brackets, operators and blocks around one token.
pub const NESTING: usize = 200;
/// Files that import each other in a chain.
pub const IMPORT_DEPTH: usize = 32;
/// Instructions in a whole model.
pub const INSTRUCTIONS: usize = 4_000_000;
/// Items in a collection, or bytes in a string.
pub const LENGTH: usize = 1_000_000;
/// Collections inside each other.
pub const DEPTH: usize = 200;
/// Calls in progress.
pub const FRAMES: usize = 1000;
/// Instructions, and items that built-ins touch, between two calls to a service.
pub const FUEL: usize = 20_000_000;
/// Items made between two calls to a service.
pub const CELLS: usize = 8_000_000;
/// Bytes of text made between two calls to a service.
pub const TEXT_BYTES: usize = 64_000_000;
/// Bytes in the encoding of a service, an attempt or a call.
pub const PACKED_BYTES: usize = 16_000_000;
/// Opaque values that one step holds.
pub const OPAQUES: usize = 10_000;
/// Opaque values whose every order one step tries.
pub const ORDERED_OPAQUES: usize = 8;
/// Items that `choose` tries.
pub const CHOICES: usize = 100_000;
