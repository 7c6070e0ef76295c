//! Two versions of one game with every kind of part. The module is the new one.
#![allow(missing_docs, reason = "what matters of each field is how it differs between the versions")]

pub mod new;
pub mod old;

phalanx_core::export_game!(new::Farm);
