//! `just render`: plays each script in `recordings/` and renders it into `target/recordings/`.

use std::fs;
use std::process::Command;

use tabwright_tests::{Demos, repository};

fn main() -> std::io::Result<()> {
    let (demos, out) = (Demos::new(2), repository().join("target/recordings"));
    fs::create_dir_all(&out)?;
    for script in Demos::scripts() {
        let recording = demos.play(&script);
        // The home is temporary, and the recording is worth keeping to render again.
        let folder = out.join(script.file_stem().unwrap_or_default());
        let _ = fs::remove_dir_all(&folder);
        let saved = recording["dir_path"].as_str().unwrap_or_default();
        assert!(Command::new("cp").arg("-R").arg(saved).arg(&folder).status()?.success());
        let mut render = demos.agent.rig.command();
        assert!(
            render
                .arg("render")
                .arg(&folder)
                .arg("-o")
                .arg(folder.with_extension("mp4"))
                .status()?
                .success()
        );
    }
    Ok(())
}
