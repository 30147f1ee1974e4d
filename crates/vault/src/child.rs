//! Running a command with a secret on its standard input.

use std::io;
use std::path::Path;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use tabwright_core::platform;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::Command;
use zeroize::Zeroizing;

/// How much of each stream is reported.
pub const SHOWN_CHARS: usize = 20_000;
/// More is read, so that a secret which straddles the cut is still seen whole.
const READ_BYTES: usize = 1 << 20;
/// A program such as `xclip` leaves a process behind that holds its output open.
const LINGER: Duration = Duration::from_millis(200);

pub struct Finished {
    /// `None` if it ran out of time and was killed.
    pub status: Option<ExitStatus>,
    pub stdout: Zeroizing<String>,
    pub stderr: Zeroizing<String>,
}

/// Kills the child and all that it started, unless it ended by itself. Dropping covers a cancelled call.
struct Group(Option<u32>);

impl Drop for Group {
    fn drop(&mut self) {
        if let Some(leader) = self.0 {
            platform::kill_group(leader);
        }
    }
}

/// Runs `command`, with no shell, in `folder` and with just `environment`.
pub async fn run<'a>(
    command: &[String],
    input: &[u8],
    folder: &Path,
    environment: impl IntoIterator<Item = (&'a String, &'a String)>,
    timeout: Duration,
) -> io::Result<Finished> {
    let (program, args) = command.split_first().ok_or(io::ErrorKind::InvalidInput)?;
    let mut process = Command::new(program);
    platform::start_own_group(process.as_std_mut());
    let mut child = process
        .args(args)
        .current_dir(folder)
        .env_clear()
        .envs(environment)
        .env_remove(tabwright_store::KEY_VARIABLE)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    let mut group = Group(child.id());

    // Full capacity from the start: growing would leave copies behind that are never zeroed.
    let [mut stdout, mut stderr] = [(); 2].map(|()| Zeroizing::new(Vec::with_capacity(READ_BYTES)));
    let status = {
        let stdin = child.stdin.take();
        let feed = async {
            if let Some(mut stdin) = stdin {
                // A child is free not to read its input.
                let _ = stdin.write_all(input).await;
            }
        };
        let (out, err) =
            (drain(child.stdout.take(), &mut stdout), drain(child.stderr.take(), &mut stderr));
        let mut pipes =
            std::pin::pin!(futures::future::maybe_done(futures::future::join3(feed, out, err)));
        let exit = async {
            tokio::select! {
                status = child.wait() => status,
                () = &mut pipes => child.wait().await,
            }
        };
        let status = tokio::time::timeout(timeout, exit).await.ok().transpose()?;
        if status.is_some() {
            group.0 = None;
            let _ = tokio::time::timeout(LINGER, pipes).await;
        }
        status
    };
    let text = |bytes: &[u8]| {
        // Output that was stopped or cut may end in the middle of a secret.
        let is_whole = status.is_some() && bytes.len() < READ_BYTES;
        let whole_lines = bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1);
        Zeroizing::new(
            String::from_utf8_lossy(if is_whole { bytes } else { &bytes[..whole_lines] })
                .into_owned(),
        )
    };
    Ok(Finished { status, stdout: text(&stdout), stderr: text(&stderr) })
}

async fn drain(pipe: Option<impl AsyncRead + Unpin>, kept: &mut Vec<u8>) {
    let Some(mut pipe) = pipe else { return };
    let mut chunk = Zeroizing::new(vec![0; 16 << 10]);
    while let Ok(count @ 1..) = pipe.read(&mut chunk).await {
        kept.extend_from_slice(&chunk[..count.min(READ_BYTES - kept.len())]);
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    async fn run_in(
        folder: &Path,
        command: &[&str],
        input: &[u8],
        seconds: u64,
    ) -> io::Result<Finished> {
        let command: Vec<String> = command.iter().map(|&word| word.into()).collect();
        let environment = [("PATH", "/usr/bin:/bin"), ("TABWRIGHT_KEY", "00")];
        let environment =
            BTreeMap::from(environment.map(|(name, value)| (name.to_owned(), value.to_owned())));
        run(&command, input, folder, &environment, Duration::from_secs(seconds)).await
    }

    #[tokio::test]
    async fn the_child_gets_the_exact_value_and_no_shell() {
        let folder = tempfile::tempdir().unwrap();
        let value = " a\r\nb é\n".repeat(20_000);
        let done = run_in(folder.path(), &["tee", "$HOME; *"], value.as_bytes(), 60).await.unwrap();
        assert!(done.status.unwrap().success() && *done.stdout == value);
        assert!(std::fs::read_to_string(folder.path().join("$HOME; *")).unwrap() == value);

        let done = run_in(folder.path(), &["env"], value.as_bytes(), 60).await.unwrap();
        assert_eq!(*done.stdout, "PATH=/usr/bin:/bin\n");
        assert!(run_in(folder.path(), &["./absent"], b"", 60).await.is_err());
    }

    #[tokio::test]
    async fn output_is_capped_without_stalling_the_child() {
        let folder = tempfile::tempdir().unwrap();
        let done =
            run_in(folder.path(), &["sh", "-c", "yes | head -c 3000000 >&2; exit 3"], b"", 60)
                .await
                .unwrap();
        assert_eq!((done.status.unwrap().code(), done.stderr.len()), (Some(3), READ_BYTES));
    }

    #[tokio::test]
    async fn a_timeout_ends_the_childs_children_too() {
        let folder = tempfile::tempdir().unwrap();
        let script = "sleep 100 & echo $!; printf half; wait";
        let done = run_in(folder.path(), &["sh", "-c", script], b"", 2).await.unwrap();
        assert!(done.status.is_none());
        let pid = done.stdout.trim().parse::<u32>().unwrap().to_string();
        for _ in 0..200 {
            let state =
                Command::new("ps").args(["-o", "stat=", "-p", &pid]).output().await.unwrap().stdout;
            if state.trim_ascii().first().is_none_or(|&state| state == b'Z') {
                return;
            }
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        panic!("the grandchild is still running");
    }
}
