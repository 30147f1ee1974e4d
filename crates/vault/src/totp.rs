//! One-time codes that depend on the time, as in RFC 6238.

use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use tabwright_core::{Error, Result};
use totp_rs::{Algorithm, Builder, Totp};
use zeroize::Zeroizing;

/// A code must last until its form has been sent.
const LEAST_LIFETIME: Duration = Duration::from_secs(5);
const MIN_SEED_BYTES: usize = 10;

/// How codes are made from a seed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CodeSettings {
    algorithm: String,
    digits: u8,
    /// In seconds.
    period: u64,
}

/// The message never quotes what was given.
fn unusable(why: &str) -> Error {
    Error::invalid(format!("that is no seed for one-time codes, as {why}")).hint(
        "Give the set-up key that the site shows beside its QR code, or the otpauth://totp/ address in that code.",
    )
}

/// Reads a base32 seed as sites print it, or an `otpauth://` address. Returns the seed in its plain spelling.
pub fn read_seed(given: &str) -> Result<(Zeroizing<String>, CodeSettings)> {
    let mut settings = CodeSettings { algorithm: "SHA1".into(), digits: 6, period: 30 };
    let mut seed = Zeroizing::new(given.to_owned());
    if let Some(address) = url::Url::parse(given.trim()).ok().filter(url::Url::has_host) {
        let is_totp = address.host_str().is_some_and(|kind| kind.eq_ignore_ascii_case("totp"));
        if address.scheme() != "otpauth" || !is_totp {
            return Err(unusable("its address does not start with otpauth://totp/"));
        }
        seed = Zeroizing::default();
        for (name, value) in address.query_pairs() {
            match name.to_lowercase().as_str() {
                "secret" => seed = Zeroizing::new(value.into_owned()),
                "algorithm" => settings.algorithm = value.to_uppercase(),
                "digits" => settings.digits = value.parse().unwrap_or(0),
                "period" => settings.period = value.parse().unwrap_or(0),
                _ => {}
            }
        }
    }
    seed.retain(|letter| !letter.is_whitespace() && !"-=".contains(letter));
    seed.make_ascii_uppercase();
    settings.generator(&seed)?;
    Ok((seed, settings))
}

impl CodeSettings {
    fn generator(&self, seed: &str) -> Result<Totp> {
        let seed = totp_rs::Secret::try_from_base32(seed)
            .map_err(|_| unusable("a seed has only the letters A to Z and the digits 2 to 7"))?;
        let algorithm = Algorithm::try_from(self.algorithm.clone())
            .map_err(|_| unusable("its algorithm is not SHA1, SHA256 or SHA512"))?;
        if seed.as_bytes().len() < MIN_SEED_BYTES {
            return Err(unusable("it has fewer than 16 characters"));
        }
        if !(6..=8).contains(&self.digits) || !(10..=300).contains(&self.period) {
            return Err(unusable("codes have 6 to 8 digits, and last 10 to 300 seconds"));
        }
        let builder = Builder::new().with_secret(seed).with_algorithm(algorithm);
        // Many sites give 80 bits, where the standard asks for 128.
        Ok(builder.with_digits(self.digits).with_step_duration(self.period).build_noncompliant())
    }

    /// The code to use at this time since the epoch, and how long to wait before it holds.
    fn code_at(&self, seed: &str, now: Duration) -> Result<(Zeroizing<String>, Duration)> {
        let generator = self.generator(seed)?;
        let left = Duration::from_secs(generator.next_step(now.as_secs())) - now;
        let wait = if left < LEAST_LIFETIME { left } else { Duration::ZERO };
        Ok((generator.generate((now + wait).as_secs()).to_string().into(), wait))
    }

    /// Waits for the next code if this one is about to expire.
    pub async fn current_code(&self, seed: &str) -> Result<Zeroizing<String>> {
        let now = SystemTime::UNIX_EPOCH.elapsed().map_err(Error::internal)?;
        let (code, wait) = self.code_at(seed, now)?;
        tokio::time::sleep(wait).await;
        Ok(code)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rfc_seed(algorithm: &str, bytes: usize) -> (Zeroizing<String>, CodeSettings) {
        let digits = b"1234567890".iter().copied().cycle().take(bytes).collect();
        let seed = totp_rs::Secret::new(digits).to_base32();
        let address =
            format!("otpauth://totp/A:b?issuer=C&secret={seed}&digits=8&algorithm={algorithm}");
        read_seed(&address).unwrap()
    }

    #[test]
    fn codes_agree_with_the_vectors_of_rfc_6238() {
        let vectors = [
            (59, ["94287082", "46119246", "90693936"]),
            (1111111109, ["07081804", "68084774", "25091201"]),
            (1111111111, ["14050471", "67062674", "99943326"]),
            (1234567890, ["89005924", "91819424", "93441116"]),
            (2000000000, ["69279037", "90698825", "38618901"]),
            (20000000000, ["65353130", "77737706", "47863826"]),
        ];
        let seeds = [rfc_seed("SHA1", 20), rfc_seed("sha256", 32), rfc_seed("SHA512", 64)];
        for (time, codes) in vectors {
            for ((seed, settings), code) in seeds.iter().zip(codes) {
                let start = Duration::from_secs(time - time % 30);
                assert_eq!(*settings.code_at(seed, start).unwrap().0, code);
            }
        }
    }

    #[test]
    fn a_code_that_is_about_to_expire_is_passed_over() {
        let (seed, settings) = rfc_seed("SHA1", 20);
        let at = |ms| settings.code_at(&seed, Duration::from_millis(ms)).unwrap();
        assert_eq!(at(1_111_111_105_000), ("07081804".to_owned().into(), Duration::ZERO));
        assert_eq!(
            at(1_111_111_105_500),
            ("14050471".to_owned().into(), Duration::from_millis(4500))
        );
    }

    #[test]
    fn a_seed_is_read_as_sites_print_it_and_anything_else_is_refused_unquoted() {
        assert_eq!(*read_seed(" jbsw y3dp-ehpk 3pxp==\r\n").unwrap().0, "JBSWY3DPEHPK3PXP");
        let whole = "otpauth://totp/Shop:ada?secret=JBSWY3DPEHPK3PXP&period=30&digits=6";
        for wrong in
            ["123456", "JBSWY3DP", &whole.replace("totp", "hotp"), &whole.replace("30", "0")]
        {
            assert!(!read_seed(wrong).unwrap_err().message.contains("JBSW"), "{wrong}");
        }
        let mut rng = fastrand::Rng::with_seed(19);
        for _ in 0..2000 {
            let (mut damaged, at) = (whole.to_owned(), rng.usize(..whole.len()));
            damaged.replace_range(at..=at, ["", "9", "0", "&", "é", "%"][rng.usize(..6)]);
            if let Ok((seed, settings)) = read_seed(&damaged) {
                let code =
                    settings.code_at(&seed, Duration::from_secs(rng.u64(..1 << 40))).unwrap().0;
                assert_eq!(code.len(), usize::from(settings.digits));
            }
        }
    }
}
