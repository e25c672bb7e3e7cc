//! Several of a front end's values, packed as one.

use crate::program::{Packed, View};

/// What a bundle begins with. A value that was left alone does not, so it needs no wrapping.
const MARK: &[u8] = b"\0\xffunavez what-if\xff\0";

pub fn bundle(parts: &[View]) -> Packed {
    let mut packed = Packed { bytes: MARK.to_vec(), opaques: Vec::new() };
    let number = |bytes: &mut Vec<u8>, number: usize| bytes.extend((number as u32).to_le_bytes());
    for part in parts {
        number(&mut packed.bytes, part.opaques.len());
        for opaque in part.opaques {
            let known = packed.opaques.iter().position(|known| known == opaque);
            number(&mut packed.bytes, known.unwrap_or(packed.opaques.len()));
            packed.opaques.extend(known.is_none().then_some(opaque));
        }
        number(&mut packed.bytes, part.bytes.len());
        packed.bytes.extend(part.bytes);
    }
    packed
}

/// The parts of a bundle. Any other value is its own only part.
pub fn parts(value: View) -> Vec<Packed> {
    let Some(mut rest) = value.bytes.strip_prefix(MARK) else {
        return vec![Packed { bytes: value.bytes.to_vec(), opaques: value.opaques.to_vec() }];
    };
    let number = |rest: &mut &[u8]| {
        let (number, after) = rest.split_first_chunk().expect("`bundle` wrote it");
        *rest = after;
        u32::from_le_bytes(*number) as usize
    };
    let mut parts = Vec::new();
    while !rest.is_empty() {
        let opaques = (0..number(&mut rest)).map(|_| value.opaques[number(&mut rest)]).collect();
        let length = number(&mut rest);
        parts.push(Packed { bytes: rest[..length].to_vec(), opaques });
        rest = &rest[length..];
    }
    parts
}

/// The first part, which is always the front end's own value.
pub fn inner(value: View) -> Packed {
    parts(value).swap_remove(0)
}

pub fn plain(bytes: &[u8]) -> View<'_> {
    View { bytes, opaques: &[] }
}
