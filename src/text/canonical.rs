//! One spelling for a JSON value, so that hashes and files do not depend on key order.

use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

/// The value with `name` first and other keys sorted. `required` is a set, so it is sorted too.
pub(crate) fn sorted(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(sorted).collect(),
        Value::Object(map) => {
            let mut members: Vec<_> = map.iter().collect();
            members.sort_by_key(|(key, _)| (*key != "name", *key));
            let members = members.into_iter().map(|(key, value)| {
                let mut value = sorted(value);
                if let ("required", Value::Array(names)) = (key.as_str(), &mut value) {
                    names.sort_by(|left, right| left.as_str().cmp(&right.as_str()));
                }
                (key.clone(), value)
            });
            Value::Object(members.collect::<Map<_, _>>())
        }
        // 1.0 and 1 are one number to every client.
        Value::Number(number) => match number.as_f64() {
            Some(float) if number.is_f64() && float.fract() == 0.0 && float.abs() < 9e15 => {
                (float as i64).into()
            }
            _ => value.clone(),
        },
        _ => value.clone(),
    }
}

pub(crate) fn text(value: &Value) -> String {
    sorted(value).to_string()
}

/// 128 bits of SHA-256 over the parts, in hexadecimal. Lengths are hashed too, so parts cannot blend.
pub(crate) fn digest(parts: &[&str]) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.len() as u64).to_le_bytes());
        hasher.update(part);
    }
    let number = hasher.finalize().iter().take(16).fold(0_u128, |sum, byte| sum << 8 | u128::from(*byte));
    format!("{number:032x}")
}

/// The length of the value as compact JSON.
pub(crate) fn compact_len(value: &Value) -> usize {
    struct Counter(usize);
    impl std::io::Write for Counter {
        fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
            self.0 += bytes.len();
            Ok(bytes.len())
        }
        fn flush(&mut self) -> std::io::Result<()> {
            Ok(())
        }
    }
    let mut counter = Counter(0);
    serde_json::to_writer(&mut counter, value).map_or(0, |()| counter.0)
}
