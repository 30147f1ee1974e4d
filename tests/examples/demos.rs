//! `just render`: plays each script and the flow in `recordings/`, and renders them into `target/recordings/`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tabwright_tests::{Demos, repository};

fn main() -> std::io::Result<()> {
    let (demos, out) = (Demos::new(2), repository().join("target/recordings"));
    fs::create_dir_all(&out)?;
    // The home is temporary, and a recording is worth keeping to render again.
    let keep = |recording: Value, source: &Path| -> std::io::Result<PathBuf> {
        let folder = out.join(source.file_stem().unwrap_or_default());
        let _ = fs::remove_dir_all(&folder);
        let saved = recording["dir_path"].as_str().unwrap_or_default();
        assert!(Command::new("cp").arg("-R").arg(saved).arg(&folder).status()?.success());
        Ok(folder)
    };
    let render = |folder: &Path, ending: &str, edits: Option<&Path>| -> std::io::Result<()> {
        let mut render = demos.agent.rig.command();
        render.arg("render").arg(folder).arg("-o").arg(folder.with_extension(ending));
        assert!(
            render
                .args(edits.into_iter().flat_map(|file| [Path::new("--edits"), file]))
                .status()?
                .success()
        );
        Ok(())
    };
    for script in Demos::scripts() {
        render(&keep(demos.play(&script), &script)?, "mp4", None)?;
    }
    let (folder, edits) = (
        keep(demos.play_django_admin(), &Demos::django_admin())?,
        Demos::django_admin().join("edits.json"),
    );
    ["mp4", "html"].into_iter().try_for_each(|ending| render(&folder, ending, Some(&edits)))
}
