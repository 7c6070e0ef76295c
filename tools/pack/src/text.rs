//! A file's bytes as text, the same whichever system saved it.

use crate::Flaw;

/// The text, with no byte-order mark and with `\n` for each line's end.
pub fn decode(bytes: &[u8]) -> Result<String, Flaw> {
    let text = match bytes {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        _ => str::from_utf8(bytes).map(String::from).map_err(|error| line_at(bytes, error.valid_up_to())),
    };
    let text = text.map_err(|line| Flaw::new(Some(line), "this line is not UTF-8; save the file as UTF-8"))?;
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    match text.find(['\r', '\0']) {
        None => Ok(text),
        Some(at) if text[at..].starts_with('\r') => {
            Err(Flaw::new(Some(line_at(&text, at)), "this line ends in a lone CR; save the file with LF or CRLF"))
        }
        Some(at) => Err(Flaw::new(Some(line_at(&text, at)), "this line has a zero byte; save the file as UTF-8")),
    }
}

/// What Windows PowerShell writes. The error is the line that is damaged.
fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, usize> {
    let ((pairs, odd), mut text) = (bytes.as_chunks(), String::new());
    for character in char::decode_utf16(pairs.iter().copied().map(unit)) {
        text.push(character.map_err(|_| line_at(&text, text.len()))?);
    }
    if odd.is_empty() { Ok(text) } else { Err(line_at(&text, text.len())) }
}

/// The number of the line that holds a byte.
pub fn line_at(text: impl AsRef<[u8]>, offset: usize) -> usize {
    1 + text.as_ref().iter().take(offset).filter(|&&byte| byte == b'\n').count()
}
