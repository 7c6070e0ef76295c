//! The Worker's time, and its one timer.

use std::time::Duration;

use js_sys::Function;
use wasm_bindgen::JsCast;
use web_sys::DedicatedWorkerGlobalScope;

use crate::{Outcome, js::thrown};

/// How much of a stall a clock of turns makes up for. After a longer one, as in a frozen tab, turns go on at their pace.
const MAX_LATENESS: Duration = Duration::from_millis(100);

pub(crate) fn scope() -> DedicatedWorkerGlobalScope {
    js_sys::global().unchecked_into()
}

pub(crate) fn now() -> Duration {
    Duration::from_micros((scope().performance().map_or(0.0, |clock| clock.now()) * 1000.0) as u64)
}

/// The time from which to count the next turn, after one that was due at `due`.
pub(crate) fn not_long_ago(due: Duration) -> Duration {
    due.max(now().saturating_sub(MAX_LATENESS))
}

pub(crate) struct Timer {
    handler: Function,
    /// The browser's handle, and when it is due.
    pending: Option<(i32, Duration)>,
}

impl Timer {
    /// `handler` must call [`fired`](Self::fired).
    pub fn new(handler: Function) -> Self {
        Self { handler, pending: None }
    }

    pub fn fired(&mut self) {
        self.pending = None;
    }

    /// Has the handler called at `time` or before. An early call costs less than a new timer for every turn.
    pub fn wake_by(&mut self, time: Duration) -> Outcome {
        if self.pending.is_none_or(|(_, due)| time < due) {
            self.pending.inspect(|&(handle, _)| scope().clear_timeout_with_handle(handle));
            let millis = i32::try_from(time.saturating_sub(now()).as_micros().div_ceil(1000)).unwrap_or(i32::MAX);
            let handle = scope().set_timeout_with_callback_and_timeout_and_arguments_0(&self.handler, millis);
            self.pending = Some((handle.map_err(|error| thrown(&error))?, time));
        }
        Ok(())
    }
}
