//! A flag for each limit. It has the name of its field, and that field's default.

use std::time::Duration;

use clap::{Arg, ArgMatches, Args, Command, Error, FromArgMatches, error::ErrorKind};
use phalanx_host_native::RefereeLimits;
use phalanx_relay::Limits;

use crate::units;

#[derive(Default)]
pub struct LimitFlags {
    pub relay: Limits,
    pub referee: RefereeLimits,
}

/// A flag's name, the field that it sets, and its help.
type Flag<'a> = (&'static str, Field<'a>, &'static str);

enum Field<'a> {
    Count(&'a mut dyn Whole),
    Size(&'a mut dyn Whole),
    Time(&'a mut Duration),
}

impl LimitFlags {
    /// The flags, under their headings.
    #[rustfmt::skip]
    fn groups(&mut self) -> [(&'static str, Vec<Flag<'_>>); 5] {
        use Field::{Count, Size, Time};
        let Self { relay, referee } = self;
        let room = &mut relay.room;
        [
            ("Limits of connections", vec![
                ("connections", Count(&mut relay.connections), "Connections in all"),
                ("connections-per-address", Count(&mut relay.connections_per_address), "Connections from one address"),
                ("handshake", Time(&mut room.handshake), "Time for the TLS handshake, for a request's head, and to join"),
                ("idle", Time(&mut room.idle), "The longest silence that a room may allow its clients"),
                ("keep-alive", Time(&mut relay.keep_alive), "How long an unused HTTP connection stays open"),
                ("message-bytes", Size(&mut relay.message_bytes), "The largest message from a client"),
                ("message-rate", Count(&mut relay.message_rate), "Messages that are read from a client in a second"),
                ("byte-rate", Size(&mut relay.byte_rate), "Bytes that are read from a client in a second"),
                ("send-queue-bytes", Size(&mut relay.send_queue_bytes), "What may wait for a client before it is dropped"),
                ("upload-bytes", Size(&mut relay.upload_bytes), "Snapshots, saves and modules that are arriving, in all"),
                ("password-attempts", Count(&mut relay.password_attempts), "Wrong passwords and admin tokens from one address in a minute"),
                ("store-requests", Count(&mut relay.store_requests), "Requests for stored files and lists from one address in a minute"),
                ("store-readers", Count(&mut relay.store_readers), "Such requests that are served at once"),
                ("admin-body-bytes", Size(&mut relay.admin_body_bytes), "The largest JSON body of an admin request"),
            ]),
            ("Limits of rooms", vec![
                ("rooms", Count(&mut relay.rooms), "Live rooms in all"),
                ("rooms-per-address", Count(&mut relay.rooms_per_address), "Live rooms that one address has opened"),
                ("seats", Count(&mut room.seats), "Seats in a room"),
                ("observers", Count(&mut room.observers), "Observers in a room"),
                ("shortest-turn", Time(&mut room.shortest_turn), "The shortest turn that a room may have; 0 allows any rate"),
                ("command-bytes", Size(&mut room.command_bytes), "The largest command"),
                ("turn-bytes", Size(&mut room.turn_bytes), "One seat's commands in one turn"),
                ("snapshot-bytes", Size(&mut room.snapshot_bytes), "The largest snapshot"),
                ("asset-bytes", Size(&mut room.asset_bytes), "The largest module or pack that a client may upload; 0 allows none"),
            ]),
            ("Limits of the referee", vec![
                ("referees", Count(&mut relay.referees), "Rooms that have a referee at once"),
                ("referees-per-address", Count(&mut relay.referees_per_address), "Those of rooms that one address has opened"),
                ("referee-turn-time", Time(&mut referee.turn_time), "How long a module may take over one turn"),
                ("referee-memory", Size(&mut referee.memory_bytes), "The memory of one room's module"),
            ]),
            ("Disk", vec![
                ("disk-bytes", Size(&mut relay.disk_bytes), "The data folder's quota, at which rooms pause"),
                ("disk-reserve-bytes", Size(&mut relay.disk_reserve_bytes), "Free space to leave on its file system"),
                ("journal-bytes", Size(&mut relay.journal_bytes), "One match's journal, at which that match is closed"),
                ("stored-bytes-per-address", Size(&mut relay.stored_bytes_per_address), "What the rooms that one address has opened may store in an hour"),
                ("disk-check", Time(&mut relay.disk_check), "How often the disk is looked at, and a failed write tried again"),
            ]),
            ("Retention", vec![
                ("keep-for", Time(&mut relay.keep_for), "Delete a match that was not played for so long; 0 is never"),
                ("keep-percent", Count(&mut relay.keep_percent), "Delete the oldest matches above this share of the quota; 100 is never"),
                ("keep-at-least", Time(&mut relay.keep_at_least), "Never delete a match that was played this lately"),
            ]),
        ]
    }

    fn set(&mut self, name: &str, text: &str) -> Result<(), String> {
        let flags = self.groups().into_iter().flat_map(|(_, flags)| flags);
        flags.filter(|flag| flag.0 == name).try_for_each(|(_, field, _)| field.set(text))
    }
}

impl Field<'_> {
    /// The kind of its value, and the value.
    fn show(&self) -> (&'static str, String) {
        match self {
            Self::Count(count) => ("N", count.get().to_string()),
            Self::Size(size) => ("SIZE", units::show_size(size.get())),
            Self::Time(time) => ("TIME", units::show_time(**time)),
        }
    }

    fn set(self, text: &str) -> Result<(), String> {
        match self {
            Self::Count(count) => count.set(text.trim().replace('_', "").parse().or(Err("expected a whole number"))?),
            Self::Size(size) => size.set(units::size(text)?),
            Self::Time(time) => Ok(units::time(text).map(|value| *time = value)?),
        }
    }
}

/// A whole number of any width.
trait Whole {
    fn get(&self) -> u64;
    fn set(&mut self, value: u64) -> Result<(), String>;
}

impl<T: Copy + TryFrom<u64> + TryInto<u64>> Whole for T {
    fn get(&self) -> u64 {
        (*self).try_into().unwrap_or(u64::MAX)
    }

    fn set(&mut self, value: u64) -> Result<(), String> {
        T::try_from(value).map(|value| *self = value).or(Err("that is too large".into()))
    }
}

impl Args for LimitFlags {
    fn augment_args(mut command: Command) -> Command {
        for (heading, flags) in Self::default().groups() {
            for (name, field, help) in flags {
                // Trying the value here gives clap's usual message for a bad one.
                let checked = move |text: &str| Self::default().set(name, text).map(|()| text.to_owned());
                let (kind, default) = field.show();
                let flag = Arg::new(name).long(name).value_name(kind).default_value(default).value_parser(checked);
                command = command.arg(flag.help(help).help_heading(heading));
            }
        }
        command
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for LimitFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, Error> {
        let mut limits = Self::default();
        limits.update_from_arg_matches(matches).map(|()| limits)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), Error> {
        for (name, field, _) in self.groups().into_iter().flat_map(|(_, flags)| flags) {
            if let Some(text) = matches.get_one::<String>(name) {
                field.set(text).map_err(|problem| Error::raw(ErrorKind::ValueValidation, problem))?;
            }
        }
        Ok(())
    }
}
