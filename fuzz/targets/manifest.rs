//! An adapter's manifest: as `adapter.toml`, or inside a `.wasm` file.
#![no_main]

use serde_json::json;
use tabwright_sandbox::artifact;
use tabwright_site_intel::{Manifest, params};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(stamped) = artifact::with_manifest(bytes, "new") {
        assert!(artifact::inspect(&stamped).ok().is_none_or(|manifest| manifest == Some("new")));
    }
    let text = artifact::inspect(bytes).ok().flatten().or(str::from_utf8(bytes).ok());
    let Some(Ok(manifest)) = text.map(Manifest::from_toml) else { return };
    if manifest.validate().is_err() {
        return;
    }
    // The store keeps it as JSON, and what was approved must be what comes back.
    let stored: Manifest = serde_json::from_value(json!(manifest)).unwrap();
    assert_eq!(stored, manifest);
    assert!(manifest.origins.iter().all(|origin| manifest.runs_on(origin)));
    for operation in &manifest.operations {
        params::signature(&operation.params);
        let names = operation.params["properties"].as_object().into_iter().flatten();
        for value in [json!(null), json!("7"), json!(-1.5), json!([["x"]]), json!({ "a": {} })] {
            let given = names.clone().map(|(name, _)| (name.clone(), value.clone())).collect();
            let _ = params::check(&operation.params, given);
        }
    }
});
