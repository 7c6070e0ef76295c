//! Sizes and times as people write them.

use std::time::Duration;

use bytesize::ByteSize;

/// Bytes, from text such as `4096`, `64KiB` or `1.5 GB`.
pub fn size(text: &str) -> Result<u64, &'static str> {
    // The parser stops at the largest number, and does not say so.
    let bytes = text.trim().parse::<ByteSize>().ok().map(|size| size.as_u64()).filter(|&bytes| bytes < u64::MAX);
    bytes.ok_or("expected a size such as 4096, 64KiB, 10MiB or 2GB")
}

/// A size in the largest unit that gives it exactly.
pub fn show_size(bytes: u64) -> String {
    let mut units = [("GiB", 1 << 30), ("MiB", 1 << 20), ("KiB", 1 << 10)].into_iter();
    let exact = units.find(|&(_, unit)| bytes > 0 && bytes.is_multiple_of(unit));
    exact.map_or(bytes.to_string(), |(name, unit)| format!("{}{name}", bytes / unit))
}

/// A time, from text such as `250ms`, `10s` or `1h 30m`. Only 0 needs no unit.
pub fn time(text: &str) -> Result<Duration, &'static str> {
    // Adding a longer time to the clock could overflow.
    const LONGEST: Duration = Duration::from_secs(100 * 365 * 24 * 3600);
    let time = humantime::parse_duration(text.trim()).or(Err("expected a time such as 250ms, 10s, 5m, 12h or 30d"))?;
    if time <= LONGEST { Ok(time) } else { Err("that is more than a hundred years") }
}

/// A time in the largest unit that gives it exactly.
pub fn show_time(time: Duration) -> String {
    let units = [("d", 86_400_000), ("h", 3_600_000), ("m", 60_000), ("s", 1000), ("ms", 1)];
    let (nanos, mut units) = (time.as_nanos(), units.into_iter().map(|(name, millis)| (name, millis * 1_000_000)));
    match units.find(|&(_, unit)| nanos.is_multiple_of(unit)) {
        _ if nanos == 0 => "0".into(),
        Some((name, unit)) => format!("{}{name}", nanos / unit),
        None => format!("{nanos}ns"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_and_times_read_back_as_they_are_shown() {
        for (text, bytes) in [("0", 0), ("65552", 65_552), ("64KiB", 65_536), ("10GiB", 10 << 30)] {
            assert_eq!((size(text), &*show_size(bytes)), (Ok(bytes), text));
        }
        for (text, millis) in [("0", 0), ("1500ms", 1500), ("10s", 10_000), ("10m", 600_000), ("30d", 2_592_000_000)] {
            let value = Duration::from_millis(millis);
            assert_eq!((time(text), &*show_time(value)), (Ok(value), text));
        }
        assert_eq!((size(" 1.5 gb"), time("1h 30m")), (Ok(1_500_000_000), Ok(Duration::from_secs(5400))));
        assert!(["", "-1", "1,5GB", "lots", "99999999999TiB"].iter().all(|text| size(text).is_err()));
        assert!(["", "10", "-1s", "soon", "500years"].iter().all(|text| time(text).is_err()));
    }
}
