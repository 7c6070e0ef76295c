//! The threads of the native engine.

use alloc::vec::Vec;

/// The threads that an [`Engine`](crate::Engine) may use. Their number never changes a result.
#[derive(Clone, Debug, Default)]
pub struct Workers {
    #[cfg(all(feature = "threads", not(target_family = "wasm")))]
    pool: Option<alloc::sync::Arc<rayon::ThreadPool>>,
}

impl Workers {
    /// Starts `threads` threads. With one, which is the default, work stays on the caller's thread.
    #[cfg(all(feature = "threads", not(target_family = "wasm")))]
    pub fn new(threads: core::num::NonZero<usize>) -> Result<Self, crate::Fault> {
        use alloc::{format, sync::Arc};
        let builder = rayon::ThreadPoolBuilder::new().num_threads(threads.get());
        let pool = (threads.get() > 1).then(|| builder.thread_name(|index| format!("phalanx-{index}")).build());
        let pool = pool.transpose().map_err(|error| crate::Fault::Host(format!("cannot start threads: {error}")))?;
        Ok(Self { pool: pool.map(Arc::new) })
    }

    /// Applies `work` to each item, and returns the results in the items' order.
    pub(crate) fn map<T: Send, R: Send>(&self, items: Vec<T>, work: impl Fn(T) -> R + Sync) -> Vec<R> {
        #[cfg(all(feature = "threads", not(target_family = "wasm")))]
        if let Some(pool) = self.pool.as_ref().filter(|_| items.len() > 1) {
            use rayon::prelude::*;
            return pool.install(|| items.into_par_iter().with_max_len(1).map(&work).collect());
        }
        items.into_iter().map(work).collect()
    }
}
