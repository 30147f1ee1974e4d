//! Times scrubbing 1 MB of text that holds 100 secrets: `cargo bench -p tabwright-vault`.

use std::time::Instant;

use tabwright_vault::Scrubber;

const RUNS: usize = 51;

fn main() {
    let mut random = fastrand::Rng::with_seed(1);
    let secrets: Vec<String> = (0..100)
        .map(|n| (0..if n % 10 == 0 { 8 } else { 40 }).map(|_| random.alphanumeric()).collect())
        .collect();
    let scrubber = Scrubber::new(secrets.iter().map(|value| ("name", value.as_str())));

    let prose = [
        "the",
        "order",
        "was",
        "shipped",
        "on",
        "Tuesday,",
        "café",
        "1,024",
        "items.\n",
        "https://example.com/a",
    ];
    let escaped = [
        "\\\"id\\\":",
        "a%20b",
        "&amp;amp;",
        "%2525252F",
        "\\u00e9",
        "value",
        "items",
        "1024",
        "shipped",
    ];
    for (label, words) in
        [("prose", &prose[..]), ("nested escapes in every other word", &escaped[..])]
    {
        let mut text = String::new();
        for secret in &secrets {
            let end = text.len() + 10_000;
            while text.len() < end {
                text.extend([words[random.usize(..words.len())], " "]);
            }
            text.extend([secret, " "]);
        }
        let mut times: Vec<_> = (0..RUNS)
            .map(|_| {
                let start = Instant::now();
                assert_eq!(scrubber.find(&text).len(), secrets.len());
                start.elapsed()
            })
            .collect();
        times.sort();
        println!(
            "{label}: {} bytes, median {:.1?}, best {:.1?} of {RUNS}",
            text.len(),
            times[RUNS / 2],
            times[0]
        );
    }
}
