//! Where a new game takes the engine from.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

#[derive(Debug, PartialEq)]
pub enum Source {
    Path(PathBuf),
    Git { url: String, rev: Option<String> },
}

impl Source {
    /// A folder, or a git URL that may end in `#REVISION`.
    pub fn given(text: &str) -> Result<Self> {
        if text.contains("://") {
            let (url, rev) = text.split_once('#').map_or((text, None), |(url, rev)| (url, Some(rev.into())));
            return Ok(Self::Git { url: url.into(), rev });
        }
        let hint = if text.contains('@') { "; write a git address as ssh://USER@HOST/PATH" } else { "" };
        ensure!(is_engine(text.as_ref()), "{text} holds no Phalanx source: it has no core/derive/Cargo.toml{hint}");
        Self::at(text.as_ref())
    }

    /// Where this program came from: its archive, `cargo install`, or a checkout.
    pub fn of_this_program() -> Result<Self> {
        let program = env::current_exe().and_then(|path| path.canonicalize()).unwrap_or_default();
        let unpacked = program.with_file_name("engine");
        if is_engine(&unpacked) {
            return Self::at(&unpacked);
        }
        let record = program.ancestors().nth(2).and_then(|root| fs::read(root.join(".crates2.json")).ok());
        if let Some(source) = record.and_then(|record| Self::installed(&serde_json::from_slice(&record).ok()?)) {
            return Ok(source);
        }
        let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("");
        ensure!(
            is_engine(&checkout),
            "the engine's source is not where this program came from; give it with --engine-source PATH|GIT-URL"
        );
        Self::at(&checkout)
    }

    /// From cargo's record of what it installed, whose keys are as `NAME VERSION (git+URL?QUERY#COMMIT)`.
    fn installed(record: &Value) -> Option<Self> {
        let key = record["installs"].as_object()?.keys().find(|key| key.starts_with("phalanx "))?;
        let (url, rev) = key.split_once(" (git+")?.1.strip_suffix(')')?.split_once('#')?;
        Some(Self::Git { url: url.split('?').next()?.into(), rev: Some(rev.into()) })
    }

    fn at(folder: &Path) -> Result<Self> {
        // Windows' canonical paths begin with `\\?\`, which cargo does not take.
        let whole = if cfg!(windows) { std::path::absolute(folder) } else { folder.canonicalize() };
        Ok(Self::Path(whole?))
    }

    /// A dependency, as `Cargo.toml` has it, on the crate in this folder of the engine.
    pub fn dependency(&self, folder: &str) -> Result<String> {
        // What JSON escapes, TOML reads.
        Ok(match self {
            Self::Path(root) => {
                let path = root.join(folder);
                format!("{{ path = {} }}", Value::from(path.to_str().context("the engine's path is not UTF-8")?))
            }
            Self::Git { url, rev } => {
                let rev = rev.as_deref().map(|rev| format!(", rev = {}", Value::from(rev))).unwrap_or_default();
                format!("{{ git = {}{rev} }}", Value::from(&**url))
            }
        })
    }
}

fn is_engine(folder: &Path) -> bool {
    folder.join("core/derive/Cargo.toml").is_file()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::Source;

    #[test]
    fn a_git_install_is_pinned_to_its_commit() {
        let record = |key: &str| json!({ "installs": { "just 1.0.0 (registry+x)": {}, key: {} } });
        let source = Source::installed(&record("phalanx 0.1.0 (git+https://example.org/p?branch=next#0a1b)")).unwrap();
        assert_eq!(source.dependency("core").unwrap(), r#"{ git = "https://example.org/p", rev = "0a1b" }"#);
        assert_eq!(Source::installed(&record("phalanx 0.1.0 (path+file:///p/cli)")), None);
    }
}
