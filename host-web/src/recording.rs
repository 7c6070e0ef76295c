//! A match's own file, kept in memory.

use phalanx_netcode::file::Reader;
use wasm_bindgen::JsValue;

use crate::{Outcome, page::Page};

/// A recording ends at this size, which is days of play, so that a tab that is left open does not run out of memory.
const MAX_BYTES: usize = 256 << 20;

pub(crate) struct Recording {
    /// None if the page wants no recording.
    bytes: Option<Vec<u8>>,
    full: bool,
}

impl Recording {
    pub fn new(on: bool) -> Self {
        Self { bytes: on.then(Vec::new), full: false }
    }

    /// Takes whole records, or the start of another file in place of this one.
    pub fn append(&mut self, page: &mut Page, more: &[u8]) {
        if self.bytes.is_some() && Reader::recognises(more) {
            *self = Self::new(true);
        }
        let Some(bytes) = self.bytes.as_mut().filter(|_| !self.full) else { return };
        self.full = bytes.len() + more.len() > MAX_BYTES;
        if self.full {
            let text = format!("the recording ends here, as it has reached {} MiB", MAX_BYTES >> 20);
            page.tell("notice", object! { text });
        } else {
            bytes.extend_from_slice(more);
        }
    }

    pub fn file(&self, page: &mut Page) -> Outcome<JsValue> {
        let bytes = self.bytes.as_ref().ok_or("the match is not being recorded; that takes the option `record`")?;
        if bytes.is_empty() { Err("the match has not started".into()) } else { Ok(page.bytes(bytes)) }
    }
}
