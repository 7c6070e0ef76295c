//! What went wrong, as a page is told.

use std::fmt::Display;

use phalanx_netcode::ClientError;
use wasm_bindgen::JsError;

pub(crate) type Outcome<T = ()> = Result<T, Failure>;

/// Only the text is kept. A boxed error would bring the `Debug` of every type into the download.
pub(crate) struct Failure {
    pub message: String,
    /// That of a relay's denial.
    pub kind: Option<&'static str>,
}

impl Failure {
    #[inline(never)]
    fn new(error: &dyn Display) -> Self {
        Self { message: error.to_string(), kind: None }
    }

    pub fn of_client(error: ClientError) -> Self {
        let kind = if let ClientError::Denied(denial) = &error { Some(denial.kind.name()) } else { None };
        Self { kind, ..Self::new(&error) }
    }

    pub fn thrown(self) -> JsError {
        JsError::new(&self.message)
    }
}

impl<T: Display> From<T> for Failure {
    fn from(error: T) -> Self {
        Self::new(&error)
    }
}
