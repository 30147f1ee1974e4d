//! Takes a secret out of frames that were stored before it was known to be one.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use tabwright_pixels::{Bitmap, blank, cover_earlier, jpeg_size};

use super::feed::Shot;
use crate::Result;
use crate::error::At;
use crate::format::{frame_path, replace};
use crate::render::remove_renders;

/// Comparing a frame takes about a tenth of a second, so only the latest get that. Older ones are blanked.
const MOST_COMPARED: usize = 60;

/// `known` is the page as it is now. Without it the secret's place is unknown, and the frames are blanked.
pub fn cover_frames(folder: &Path, frames: &[u32], known: Option<Shot>) -> Result<()> {
    remove_renders(folder);
    let known =
        known.and_then(|shot| Some((Bitmap::from_jpeg(&shot.frame.jpeg).ok()?, shot.cover)));
    let mut blanks = HashMap::new();
    for (age, path) in frames
        .iter()
        .rev()
        .map(|&n| frame_path(folder, n))
        .enumerate()
        .filter(|(_, path)| path.exists())
    {
        let covered = fs::read(&path).ok().and_then(|jpeg| {
            match known.as_ref().filter(|_| age < MOST_COMPARED) {
                Some((page, rects)) => cover_earlier(&jpeg, page, rects).ok(),
                None => blanks
                    .entry(jpeg_size(&jpeg).ok()?)
                    .or_insert_with_key(|&(w, h)| blank(w, h).ok())
                    .clone(),
            }
        });
        // On a full disk, better no frame than this one.
        if covered.is_none_or(|jpeg| replace(&path, &jpeg).is_err()) {
            fs::remove_file(&path).at(&path)?;
        }
    }
    Ok(())
}
