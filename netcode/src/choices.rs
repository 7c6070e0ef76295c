//! Settings as people write them: in `phalanx.toml`, and for the admin API. The names are those of the JS API.

use std::{str::FromStr, time::Duration};

use serde::{Deserialize, Serialize};

use crate::{Patience, Settings, SettingsError};

/// Some of a room's settings. Rates are in turns a second, and times in seconds.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Choices {
    #[serde(skip_serializing_if = "Option::is_none")]
    rate: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cap: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    turn_based: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    patience: Option<TurnsOrWord>,
    #[serde(skip_serializing_if = "Option::is_none")]
    print_every: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    on_desync: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pause: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    drop_time: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    timeout: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    drop_in: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    snapshot_every: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    relays: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    thin_only: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sync_every: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(untagged, expecting = "expected a number of turns, or \"unlimited\"")]
enum TurnsOrWord {
    Turns(u16),
    Word(String),
}

impl Choices {
    /// `settings` with these laid over them.
    pub fn apply(&self, mut settings: Settings) -> Result<Settings, SettingsError> {
        let given = self.clone();
        settings.turn_micros = given.rate.map_or(Ok(settings.turn_micros), Settings::micros_at)?;
        settings.cap_micros = given.cap.map_or(Ok(settings.cap_micros), Settings::micros_at)?;
        settings.turn_based = given.turn_based.unwrap_or(settings.turn_based);
        settings.patience = match given.patience {
            Some(TurnsOrWord::Turns(turns)) => Patience::Turns(turns),
            Some(TurnsOrWord::Word(word)) => parsed("patience", &word)?,
            None if settings.turn_based || settings.turn_micros == 0 => Patience::Unlimited,
            None => settings.patience,
        };
        settings.on_desync = given.on_desync.map_or(Ok(settings.on_desync), |rule| parsed("onDesync", &rule))?;
        settings.pause = given.pause.map_or(Ok(settings.pause), |rule| parsed("pause", &rule))?;
        settings.drop_millis = given.drop_time.map_or(Ok(settings.drop_millis), |time| millis("dropTime", time))?;
        settings.timeout_millis = given.timeout.map_or(Ok(settings.timeout_millis), |time| millis("timeout", time))?;
        macro_rules! copy {
            ($($field:ident),*) => { $(settings.$field = given.$field.unwrap_or(settings.$field);)* };
        }
        copy!(print_every, drop_in, snapshot_every, relays, thin_only, sync_every);
        settings.check().map(|()| settings)
    }
}

fn parsed<T: FromStr<Err = SettingsError>>(name: &str, text: &str) -> Result<T, SettingsError> {
    text.parse().map_err(|problem| SettingsError(format!("{name}: {problem}")))
}

fn millis(name: &str, seconds: f64) -> Result<u32, SettingsError> {
    let millis =
        Duration::try_from_secs_f64(seconds).ok().and_then(|time| ((time.as_micros() + 500) / 1000).try_into().ok());
    millis.ok_or_else(|| SettingsError(format!("{name}: {seconds} seconds is out of range")))
}
