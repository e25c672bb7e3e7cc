//! The user's line in a backtrace.

use std::backtrace::Backtrace;

/// Where the code of the standard library, of dependencies and of the harness is.
const NOT_USERS: [&str; 5] =
    ["/rustc/", "/rustlib/", "/registry/src/", "/git/checkouts/", "unavez-harness/src/"];

/// The innermost file and line that are the user's. `None` without debug information.
///
/// Stable Rust gives the frames only as text: each function's name, and below it `at file:line:column`.
pub(crate) fn users_line(backtrace: &Backtrace) -> Option<(String, u32)> {
    let here = std::env::current_dir().unwrap_or_default();
    backtrace.to_string().lines().find_map(|place| {
        let (place, _column) = place.trim_start().strip_prefix("at ")?.rsplit_once(':')?;
        let (file, line) = place.rsplit_once(':')?;
        let file = file.trim_start_matches("./");
        let whole = here.join(file);
        let is_users =
            whole.is_file() && !NOT_USERS.iter().any(|folder| whole.to_string_lossy().contains(folder));
        Some((file.to_owned(), line.parse().ok()?)).filter(|_| is_users)
    })
}
