//! A visit's short code, which a worker can write down.

use uuid::Uuid;

/// Crockford's base 32, which has no letter that passes for a digit.
const ALPHABET: &[u8; 32] = b"0123456789ABCDEFGHJKMNPQRSTVWXYZ";
const LENGTH: usize = 9;

/// Forty bits of a visit's UUID and a check character, written as `K7M-Q2X-9R5`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Code([u8; LENGTH]);

impl Code {
    pub(super) fn of(visit: Uuid) -> Self {
        let mut digits = std::array::from_fn(|at| (visit.as_u128() >> (123 - 5 * at)) as u8 & 31);
        digits[LENGTH - 1] = 0;
        digits[LENGTH - 1] = remainder(&digits);
        Self(digits)
    }

    /// Reads a code as a person may have copied it. `Some(Err(_))` is one with a mistake in it.
    pub fn parse(text: &str) -> Option<Result<Self, Self>> {
        let digit = |letter: u8| {
            let letter = match letter.to_ascii_uppercase() {
                b'O' => b'0',
                b'I' | b'L' => b'1',
                letter => letter,
            };
            Some(ALPHABET.iter().position(|&known| known == letter)? as u8)
        };
        let letters = text.bytes().filter(|letter| !b"- ".contains(letter));
        let digits: Vec<_> = letters.map(digit).collect::<Option<_>>()?;
        let code = Self(digits.try_into().ok()?);
        Some((remainder(&code.0) == 0).then_some(code).ok_or(code))
    }
}

/// The digits as a polynomial over GF(32), which any wrong character or swap of two changes.
fn remainder(digits: &[u8]) -> u8 {
    let doubled = |sum: u8| (sum << 1) ^ if sum & 16 == 0 { 0 } else { 0b100101 };
    digits.iter().fold(0, |sum, digit| doubled(sum) ^ digit)
}

impl std::fmt::Display for Code {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        for (at, digit) in self.0.into_iter().enumerate() {
            let gap = if at > 0 && at % 3 == 0 { "-" } else { "" };
            write!(f, "{gap}{}", char::from(ALPHABET[usize::from(digit)]))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_wrong_character_or_swap_is_noticed() {
        for seed in 1..50_u128 {
            let code = Code::of(Uuid::from_u128(seed.wrapping_mul(u128::MAX / 997)));
            let copied = code.to_string().to_lowercase().replace('0', "o");
            assert_eq!(Code::parse(&copied), Some(Ok(code)));
            for (at, other) in (0..LENGTH).flat_map(|at| (0..32).map(move |other| (at, other))) {
                let (mut wrong, mut swapped) = (code, code);
                wrong.0[at] = other;
                swapped.0.swap(at, usize::from(other) % LENGTH);
                for copy in [wrong, swapped] {
                    assert_eq!(
                        Code::parse(&copy.to_string()).unwrap().is_ok(),
                        copy == code
                    );
                }
            }
        }
    }
}
