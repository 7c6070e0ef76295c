//! Numbers, digit by digit. None ever passes through a float.

use phalanx_core::limits::MAX_NUMBER_DIGITS;

/// The shortest plain form of a TOML integer in a radix, or of a TOML float.
pub fn canonical(source: &str, radix: u32) -> Result<String, String> {
    let too_long = || format!("this number has more than {MAX_NUMBER_DIGITS} digits when it is written out");
    let source = source.replace('_', "").to_ascii_lowercase();
    if radix != 10 {
        let number = u64::from_str_radix(&source, radix).map_err(|_| "this is no number of at most 64 bits")?;
        return Ok(number.to_string());
    }
    let (sign, size) = source.strip_prefix('-').map_or(("", source.trim_start_matches('+')), |size| ("-", size));
    let (mantissa, exponent) = size.split_once('e').unwrap_or((size, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let all = format!("{whole}{fraction}");
    if all.is_empty() || !all.bytes().all(|byte| byte.is_ascii_digit()) {
        return Err(format!("{source} is not a number that a pack can hold; write a decimal such as 1.5"));
    }
    let digits = all.trim_matches('0');
    if digits.is_empty() {
        return Ok("0".into());
    }
    // How many of the digits come before the point. Less than none means zeros after it.
    let leading_zeros = all.len() - all.trim_start_matches('0').len();
    let point = whole.len() as i64 - leading_zeros as i64 + i64::from(exponent.parse::<i32>().map_err(|_| too_long())?);
    let len = digits.len() as i64;
    if point.max(1) + (len - point).max(0) > MAX_NUMBER_DIGITS as i64 {
        return Err(too_long());
    }
    let zeros = |count: i64| "0".repeat(count as usize);
    Ok(match point {
        ..=0 => format!("{sign}0.{}{digits}", zeros(-point)),
        _ if point >= len => format!("{sign}{digits}{}", zeros(point - len)),
        _ => format!("{sign}{}.{}", &digits[..point as usize], &digits[point as usize..]),
    })
}
