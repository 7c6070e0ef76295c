//! Dates against counting days one by one.

use phalanx_core::{Calendar, Date};

fn days_in(year: i32, month: u8) -> u8 {
    match month {
        2 => 28 + u8::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)),
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    }
}

#[test]
fn a_whole_cycle_of_months_follows_on() {
    let mut first = Date::new(-201, 1, 1).unwrap();
    for (year, month) in (-201..=201).flat_map(|year| (1..=12).map(move |month| (year, month))) {
        let length = days_in(year, month);
        let last = first.plus_days(i32::from(length) - 1);
        assert_eq!((Date::new(year, month, 1), Date::new(year, month, length)), (Some(first), Some(last)));
        assert_eq!((last.year(), last.month(), last.day()), (year, month, length));
        assert_eq!((Date::new(year, month, 0), Date::new(year, month, length + 1)), (None, None));
        first = last.plus_days(1);
        assert_eq!(first.weekday(), last.weekday() % 7 + 1);
    }
    assert_eq!(Date::new(2000, 1, 1).unwrap().weekday(), 6);
}

#[test]
fn dates_out_of_range_are_refused_or_saturate() {
    for (year, month) in [(2000, 0), (2000, 13), (2000, 255), (i32::MAX, 1), (i32::MIN, 1), (6_000_000, 1)] {
        assert_eq!(Date::new(year, month, 1), None);
    }
    let last = Date::default().plus_days(i32::MAX);
    assert_eq!((last.plus_days(1), last.to_string()), (last, "5881580-07-11".into()));
    assert_eq!(Calendar::new(1, 1, 1, 1).date(u64::MAX), last);
}

#[test]
fn days_keep_passing_beyond_turn_two_to_the_31() {
    let calendar = Calendar::new(1, 1, 1, 1);
    assert_eq!(calendar.date((1 << 31) + 10).days_since(calendar.date((1 << 31) - 10)), 20);
}

#[test]
fn a_calendar_marks_the_first_turn_of_each_day_month_and_year() {
    let calendar = Calendar::new(1443, 12, 30, 4);
    let turns =
        |begins: fn(&Calendar, u64) -> bool, end| (0..end).filter(|&t| begins(&calendar, t)).collect::<Vec<_>>();
    assert_eq!(turns(Calendar::begins_day, 10), [1, 5, 9]);
    assert_eq!(turns(Calendar::begins_month, 300), [9, 9 + 4 * 31, 9 + 4 * 60]);
    assert_eq!(turns(Calendar::begins_year, 1500), [9, 9 + 4 * 366]);
    assert_eq!([8, 9].map(|turn| calendar.date(turn).to_string()), ["1443-12-31", "1444-01-01"]);
}
