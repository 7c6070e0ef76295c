//! A report's own file, cut from its match's journal.

use super::Timeline;
use crate::{
    ReportName,
    file::{Error, Record, Writer},
};

impl Timeline<'_> {
    /// The match file of the report with this [name](crate::Report::name), if there is one: the last snapshot before
    /// its first bad turn, the turns from there to the desync with the room's prints, and the report.
    pub fn report_file(&self, name: &ReportName) -> Result<Option<Vec<u8>>, Error> {
        let named = self.notes().iter().find_map(|(_, note)| match note {
            Record::Report(report) if ReportName::from(&**report) == *name => Some(report),
            _ => None,
        });
        let Some(report) = named else { return Ok(None) };
        let (desync, findings) = (&report.desync, &report.findings);
        let before = self.index.worlds.range(..findings.turns.0.min(desync.turn)).next_back();
        // Turns cannot be played across a rebase without it.
        let rebase = self.index.worlds.range(..desync.turn).rfind(|(_, world)| world.binding);
        let before = before.into_iter().chain(rebase).max_by_key(|world| world.0);
        let (&start, world) = before.or(self.index.worlds.first_key_value()).expect("there is a world to start from");
        let mut bytes = Vec::new();
        let mut writer = Writer::begin(&self.header, &mut bytes)?;
        let mut write = |record: Record| writer.record(&record, &mut bytes);
        world.snapshot(&self.bytes).map(|snapshot| write(Record::Rebase(snapshot))).transpose()?;
        for turn in (start + 1..=desync.turn).take_while(|&turn| self.index.turn(turn).is_some()) {
            self.entries(turn).into_iter().try_for_each(|entry| write(Record::Entry(entry)))?;
            // A match that halts never agrees on the turn.
            let print = if turn == desync.turn { Some(desync.agreed) } else { self.print(turn) };
            print.map(|print| write(Record::Print(turn, print))).transpose()?;
        }
        write(Record::Desync(desync.clone()))?;
        write(Record::Report(report.clone()))?;
        Ok(Some(bytes))
    }
}
