//! Overlapping two pieces of work.

/// Runs `background` on a thread of its own while this one runs `foreground`.
///
/// Either may block, as waiting for a GPU or a disk does, which is why this is not left to a thread pool.
pub fn side_by_side<A: Send, B>(background: impl FnOnce() -> A + Send, foreground: impl FnOnce() -> B) -> (A, B) {
    std::thread::scope(|scope| {
        let thread = scope.spawn(background);
        let result = foreground();
        (thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), result)
    })
}
