//! Dates for turns, in the Gregorian calendar extended both ways. The year before 1 is 0.

use core::fmt;

use crate::Portable;

/// A day. Dates order by time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Portable)]
pub struct Date {
    /// Days since 1970-01-01.
    days: i32,
}

/// Days in 400 years, after which the calendar repeats.
const CYCLE_DAYS: i64 = 146_097;
/// Days from 0000-03-01 to 1970-01-01. Counting from March puts the leap day last.
const MARCH_ZERO: i64 = 719_468;

impl Date {
    /// The date with this year, month (1 to 12) and day (from 1), if there is one within 5 million years.
    pub const fn new(year: i32, month: u8, day: u8) -> Option<Self> {
        let march_year = year as i64 - (month <= 2) as i64;
        let years = march_year.rem_euclid(400);
        let in_year = (153 * ((month as i64 + 9) % 12) + 2) / 5 + day as i64 - 1;
        let days = march_year.div_euclid(400) * CYCLE_DAYS + years * 365 + years / 4 - years / 100 + in_year;
        let date = Self { days: (days - MARCH_ZERO) as i32 };
        let parts = date.parts();
        if parts.0 == year && parts.1 == month && parts.2 == day { Some(date) } else { None }
    }

    /// The year.
    pub const fn year(self) -> i32 {
        self.parts().0
    }

    /// The month, from 1 to 12.
    pub const fn month(self) -> u8 {
        self.parts().1
    }

    /// The day of the month, from 1.
    pub const fn day(self) -> u8 {
        self.parts().2
    }

    /// The day of the week, from 1 for Monday to 7 for Sunday.
    pub const fn weekday(self) -> u8 {
        (self.days as i64 + 3).rem_euclid(7) as u8 + 1
    }

    /// The date `days` later. It saturates at the ends of the range.
    pub const fn plus_days(self, days: i32) -> Self {
        Self { days: self.days.saturating_add(days) }
    }

    /// How many days after `earlier` this date is.
    pub const fn days_since(self, earlier: Self) -> i32 {
        self.days.saturating_sub(earlier.days)
    }

    const fn parts(self) -> (i32, u8, u8) {
        let days = self.days as i64 + MARCH_ZERO;
        let in_cycle = days.rem_euclid(CYCLE_DAYS);
        let years = (in_cycle - in_cycle / 1460 + in_cycle / 36_524 - in_cycle / 146_096) / 365;
        let in_year = in_cycle - (years * 365 + years / 4 - years / 100);
        let from_march = (5 * in_year + 2) / 153;
        let (month, day) = ((from_march + 2) % 12 + 1, in_year - (153 * from_march + 2) / 5 + 1);
        ((days.div_euclid(CYCLE_DAYS) * 400 + years + (month <= 2) as i64) as i32, month as u8, day as u8)
    }
}

impl fmt::Display for Date {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (year, month, day) = self.parts();
        write!(f, "{}{:04}-{month:02}-{day:02}", if year < 0 { "-" } else { "" }, year.unsigned_abs())
    }
}

/// Maps turns to dates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Portable)]
pub struct Calendar {
    first_day: Date,
    turns_per_day: u32,
}

impl Calendar {
    /// A calendar in which turn 1 begins the given day.
    ///
    /// # Panics
    /// If there is no such day or `turns_per_day` is 0, which in a constant is a compile error.
    pub const fn new(year: i32, month: u8, day: u8, turns_per_day: u32) -> Self {
        assert!(turns_per_day > 0, "a day takes at least one turn");
        Self { first_day: Date::new(year, month, day).expect("there is no such day"), turns_per_day }
    }

    /// The date of a turn. It saturates at the end of the range.
    pub fn date(&self, turn: u64) -> Date {
        let days = turn.saturating_sub(1) / u64::from(self.turns_per_day.max(1));
        Date { days: i64::from(self.first_day.days).saturating_add_unsigned(days).try_into().unwrap_or(i32::MAX) }
    }

    /// Whether a turn is the first of its day.
    pub fn begins_day(&self, turn: u64) -> bool {
        turn > 0 && (turn - 1).is_multiple_of(self.turns_per_day.into())
    }

    /// Whether a turn is the first of its month.
    pub fn begins_month(&self, turn: u64) -> bool {
        self.begins_day(turn) && self.date(turn).day() == 1
    }

    /// Whether a turn is the first of its year.
    pub fn begins_year(&self, turn: u64) -> bool {
        self.begins_month(turn) && self.date(turn).month() == 1
    }
}
