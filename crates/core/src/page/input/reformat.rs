//! Tells a page's own way of showing typed text from a change to what it says.

/// Masks and formatters add spaces and signs and change case, but keep the letters and digits.
pub(super) fn essence(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Whether `holds` says what was typed, in the page's own format. A decimal point or a sign is never just format.
pub(super) fn is_reformatted(typed: &str, holds: &str) -> bool {
    let Some(number) = typed.trim().parse::<f64>().ok().filter(|_| typed.contains(['.', '-']))
    else {
        let is_whole_amount =
            holds.trim().strip_suffix(".00").is_some_and(|whole| essence(whole) == essence(typed));
        return (essence(holds) == essence(typed) || is_whole_amount)
            && (typed.is_empty() || !essence(typed).is_empty());
    };
    let read_with = |point: char| {
        let kept = holds.chars().filter(|c| c.is_ascii_digit() || *c == '-' || *c == point);
        kept.map(|c| if c == point { '.' } else { c }).collect::<String>().parse() == Ok(number)
    };
    read_with('.') || read_with(',')
}

/// Whether `holds` is a long text as an editor shows it that draws only the lines in view and the caret's.
pub(super) fn is_partly_drawn(typed: &str, holds: &str) -> bool {
    let (mut typed, drawn) = (typed.trim_end().lines(), holds.trim_end().lines());
    drawn.clone().count() >= 10
        && drawn.clone().next_back() == typed.clone().next_back()
        && drawn.filter(|line| !line.is_empty()).all(|line| typed.any(|own| own == line))
}
