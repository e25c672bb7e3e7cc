//! Parameters and columns as values, from their text or binary form.

use std::time::{Duration, UNIX_EPOCH};

use postgres_protocol::types;
use unavez_engine::Value;

use crate::services::text_or_hex;

const BOOL: u32 = 16;
const INTEGERS: [u32; 3] = [20, 21, 23];
const FLOAT8: u32 = 701;
const TIMESTAMPS: [u32; 2] = [1114, 1184];
const UUID: u32 = 2950;
const JSONB: u32 = 3802;
/// The seconds from 1970 to 2000, where PostgreSQL's time begins.
const MILLENNIUM: u64 = 946_684_800;

/// `kind` is the oid of its type, or 0 if nobody has said.
pub fn decode(bytes: Option<&[u8]>, kind: u32, is_binary: bool) -> Value {
    let Some(bytes) = bytes else { return Value::Absent };
    let known = if is_binary { binary(bytes, kind) } else { textual(bytes, kind) };
    known.unwrap_or_else(|| text_or_hex(bytes).into())
}

fn textual(bytes: &[u8], kind: u32) -> Option<Value> {
    match kind {
        BOOL => Some(matches!(bytes.first()?, b't' | b'T' | b'1').into()),
        _ if INTEGERS.contains(&kind) => str::from_utf8(bytes).ok()?.parse::<i64>().ok().map(Value::from),
        _ => None,
    }
}

fn binary(bytes: &[u8], kind: u32) -> Option<Value> {
    Some(match kind {
        BOOL => types::bool_from_sql(bytes).ok()?.into(),
        FLOAT8 => Value::symbol(types::float8_from_sql(bytes).ok()?.to_string()),
        JSONB => text_or_hex(bytes.get(1..)?).into(),
        UUID => {
            let hex = format!("{:032x}", u128::from_be_bytes(types::uuid_from_sql(bytes).ok()?));
            [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-").into()
        }
        _ if INTEGERS.contains(&kind) => {
            let wide = types::int8_from_sql(bytes).or_else(|_| types::int4_from_sql(bytes).map(i64::from));
            wide.or_else(|_| types::int2_from_sql(bytes).map(i64::from)).ok()?.into()
        }
        _ if TIMESTAMPS.contains(&kind) => {
            let micros =
                u64::try_from(types::timestamp_from_sql(bytes).ok()?).ok().filter(|&it| it < 1 << 57)?;
            let time = UNIX_EPOCH + Duration::from_secs(MILLENNIUM) + Duration::from_micros(micros);
            humantime::format_rfc3339_micros(time).to_string().into()
        }
        _ => return None,
    })
}
