//! Scores the built-in detectors on `labelled.txt`. Run with `--nocapture` to see the figures.

use tabwright_privacy::{Detector, Entity};

fn detector() -> Detector {
    Detector { entities: Entity::ALL.to_vec(), patterns: Vec::new() }
}

#[test]
fn finds_the_values_and_leaves_the_look_alikes() {
    let filler = regex::Regex::new(r"\{([0-9]+)\}").unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    let (mut label, mut values, mut look_alikes, mut missed, mut masked) =
        ("", 0, 0, Vec::new(), Vec::new());
    for line in include_str!("labelled.txt")
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with("# "))
    {
        if let Some(section) = line.strip_prefix('[').and_then(|line| line.strip_suffix(']')) {
            label = section;
            continue;
        }
        let fill = |length: &regex::Captures| {
            (0..length[1].parse().unwrap()).map(|_: u8| random.alphanumeric()).collect::<String>()
        };
        let marked = filler.replace_all(line, fill).replace('↵', "\n");
        let text = marked.replace(['«', '»'], "");
        let found: Vec<_> =
            detector().find(&text).into_iter().map(|found| (found.range, found.label)).collect();
        if let (Some(start), Some(end)) = (marked.find('«'), marked.find('»')) {
            values += 1;
            // Only the right kind over exactly the right text counts.
            if found != [(start..end - '«'.len_utf8(), label.into())] {
                missed.push((line, found));
            }
        } else {
            assert_eq!(label, "NONE", "{line}");
            look_alikes += 1;
            if !found.is_empty() {
                masked.push((line, found));
            }
        }
    }
    println!(
        "missed {} of {values}: {missed:?}\nmasked {} of {look_alikes}: {masked:?}",
        missed.len(),
        masked.len()
    );
    assert!(values >= 200 && look_alikes >= 200);
    assert!(missed.len() * 100 <= values && masked.len() * 100 <= look_alikes);
}

#[test]
fn any_text_gives_ordered_ranges_on_character_boundaries() {
    let pieces = [
        "4111",
        "1111",
        " ",
        "-",
        "+",
        "44",
        "0",
        "(",
        ")",
        ".",
        "@",
        "é",
        "連",
        "a.co",
        "DE89",
        "%40",
        "\\",
        "tel:",
        "ssn ",
        "::",
        "2001",
        "\u{a0}",
        "\u{200b}",
        "٣",
        "\n",
        "123456789",
        "K",
    ];
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..3_000 {
        let text: String =
            (0..random.usize(..24)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        let mut reached = 0;
        for found in detector().find(&text) {
            assert!(
                found.range.start >= reached
                    && text.get(found.range.clone()).is_some_and(|s| !s.is_empty()),
                "{text}"
            );
            reached = found.range.end;
        }
    }
}

#[test]
fn a_literal_is_found_however_it_is_spaced_or_escaped() {
    let pattern = |toml: &str| toml::from_str::<tabwright_privacy::Pattern>(toml);
    let patterns = vec![pattern("name = 'client'\nliteral = 'Zoë Marsh'").unwrap()];
    let text = "ZOË\nMARSH /zo%C3%AB-marsh ?q=Zo%C3%AB+Marsh Zoe March";
    let found = Detector { entities: Vec::new(), patterns }.find(text);
    let found: Vec<_> =
        found.iter().map(|found| (&*found.label, &text[found.range.clone()])).collect();
    assert_eq!(
        found,
        [("CLIENT", "ZOË\nMARSH"), ("CLIENT", "zo%C3%AB-marsh"), ("CLIENT", "Zo%C3%AB+Marsh")]
    );
    for bad in [
        "name = 'a'",
        "name = 'a'\npattern = '('",
        "name = 'a'\npattern = 'x*'",
        "name = 'a]'\nliteral = 'x'",
    ] {
        assert!(pattern(bad).is_err(), "{bad}");
    }
}
