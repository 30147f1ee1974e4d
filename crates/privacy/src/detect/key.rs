//! Vendors' API keys, JSON web tokens and PEM blocks.

use std::ops::Range;

use super::{matches, pattern};

/// `<W>` stands for a letter or digit, and `<U>` for those or `_` or `-`.
const KEYS: &str = r"(?x)
      gh[pousr]_<W>{30,} | github_pat_<U>{40,} | gl(?:pat|rt|dt|ptt)-<U>{20,}
    | (?:AKIA|ASIA)[A-Z0-9]{16} | AIza<U>{35} | ya29\.<U>{30,} | GOCSPX-<U>{24,}
    | (?-u:\b)sk-(?:ant|proj|svcacct|admin|or)-<U>{20,} | (?-u:\b)sk-<W>{32,}
    | [sr]k_(?:live|test)_<W>{16,} | whsec_<W>{24,} | sq0(?:atp|csp)-<U>{22,} | shp(?:at|ss|ca|pa)_<W>{32}
    | (?:xox[abeprs]|xapp)-[0-9]<U>{16,} | hooks\.slack\.com/services/<W>+/<W>+/<W>+
    | npm_<W>{36} | pypi-Ag<U>{40,} | hf_<W>{30,} | dckr_pat_<U>{20,} | do[opr]_v1_<W>{64}
    | SG\.<U>{20,}\.<U>{40,} | (?-u:\b)SK[0-9a-f]{32} | (?-u:\b)key-[0-9a-f]{32}
    | lin_(?:api|oauth)_<W>{32,} | (?:ntn|secret)_<W>{40,} | ATATT3<U>{40,}(?:=<W>{8})? | hvs\.<U>{24,}
    | AGE-SECRET-KEY-1[A-Z0-9]{50,} | eyJ<U>{8,}\.eyJ<U>{8,}\.<U>*";

pub fn keys(text: &str) -> Vec<Range<usize>> {
    let keys = pattern!(&KEYS.replace("<W>", "[A-Za-z0-9]").replace("<U>", "[A-Za-z0-9_-]"));
    // A block that was cut short still holds most of its key.
    let pem = pattern!(
        r"-----BEGIN[ +][A-Z0-9 +]+-----(?:[A-Za-z0-9+/=\s:,.()-]*?-----END[ +][A-Z0-9 +]+-----|(?:\s*[A-Za-z0-9+/=]{16,})+)"
    );
    [keys, pem].into_iter().flat_map(|regex| matches(regex, text, |_, _, _| true)).collect()
}
