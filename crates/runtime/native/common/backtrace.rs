//! `RIDDLE_BACKTRACE`: glibc walks the stack, and `addr2line` names the frames.
//!
//! Both are loaded only on a panic, so a program pays nothing for them in size or start-up time.

use core::ffi::{CStr, c_char, c_int, c_void};

use super::fatal::{self, Text};
use super::sys;

const MAX_FRAMES: usize = 128;

unsafe extern "C" {
    safe fn backtrace(frames: &mut [usize; MAX_FRAMES], capacity: c_int) -> c_int;
    fn popen(command: *const u8, mode: *const c_char) -> *mut c_void;
    fn pclose(stream: *mut c_void) -> c_int;
    fn fgets(line: *mut c_char, capacity: c_int, stream: *mut c_void) -> *mut c_char;
}

#[unsafe(no_mangle)]
pub extern "C" fn riddle_backtrace() {
    if sys::setting(c"RIDDLE_BACKTRACE").is_none() {
        return;
    }
    let mut frames = [0; MAX_FRAMES];
    let count = backtrace(&mut frames, MAX_FRAMES as c_int) as usize;
    let mut offsets = Text::<{ MAX_FRAMES * 20 }>::new();
    for &frame in frames.iter().take(count).skip(1) {
        // A return address belongs to the instruction after the call.
        if let Some(offset) = offset_in_executable(frame - 1) {
            offsets.add(format_args!(" {offset:#x}"));
        }
    }
    fatal::report(format_args!("stack backtrace:"));
    if print_named(offsets.as_bytes()) == 0 {
        offsets.push(b"\nnote: install `addr2line` (binutils) to see names and lines\n");
        offsets.print();
    }
}

fn offset_in_executable(address: usize) -> Option<usize> {
    let (mut executable, mut found) = (None, None);
    sys::for_each_segment(|bias, segment| {
        let inside = address.wrapping_sub(bias + segment.address) < segment.size;
        if *executable.get_or_insert(bias) == bias && inside {
            found = Some(address - bias);
        }
    });
    found
}

/// Gives the number of frames printed.
fn print_named(offsets: &[u8]) -> usize {
    let mut command = Text::<{ MAX_FRAMES * 20 + 100 }>::new();
    command.add(format_args!("addr2line -Cfi -e /proc/{}/exe </dev/null 2>&-", sys::getpid()));
    command.push(offsets);
    // SAFETY: a `Text` ends with a NUL. The command holds only the fixed words above and numbers.
    let stream = unsafe { popen(command.as_bytes().as_ptr(), c"r".as_ptr()) };
    if stream.is_null() {
        return 0;
    }
    let (mut name, mut place, mut printed) = ([0; 4096], [0; 4096], 0);
    while let (Some(name), Some(place)) =
        (read_line(stream, &mut name), read_line(stream, &mut place))
        && name != b"main"
        && name != b"_start"
    {
        let mut frame = Text::<8300>::new();
        frame.add(format_args!("{printed:4}: "));
        frame.push(name);
        if has_line(place) {
            frame.push(b"\n             at ");
            frame.push(place);
        }
        frame.push(b"\n");
        frame.print();
        printed += 1;
    }
    // SAFETY: the stream came from `popen`, and is not used again.
    unsafe { pclose(stream) };
    printed
}

fn has_line(place: &[u8]) -> bool {
    let std = place.windows(6).any(|part| part == b"<std>:");
    !(std || place.ends_with(b":?") || place.ends_with(b":0"))
}

/// Leaves out the newline, and the remark on a discriminator that may come before it.
fn read_line(stream: *mut c_void, buffer: &mut [u8; 4096]) -> Option<&[u8]> {
    const REMARK: &[u8] = b" (discriminator ";
    // SAFETY: the stream is open, and the buffer has the capacity given.
    if unsafe { fgets(buffer.as_mut_ptr().cast(), buffer.len() as c_int, stream) }.is_null() {
        return None;
    }
    let line = CStr::from_bytes_until_nul(buffer).ok()?.to_bytes().trim_ascii_end();
    line.get(..line.windows(REMARK.len()).position(|part| part == REMARK).unwrap_or(line.len()))
}
