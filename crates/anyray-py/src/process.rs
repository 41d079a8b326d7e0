//! Living in a Python process: releasing the GIL, hearing Ctrl-C, and surviving `fork`.

use std::{
    cell::Cell,
    ops::{ControlFlow, Deref},
    sync::{
        Mutex, OnceLock, PoisonError,
        atomic::{AtomicU32, Ordering},
    },
    time::{Duration, Instant},
};

use pyo3::{exceptions::PyRuntimeError, prelude::*};

use crate::error::Result;

/// Taking the GIL can mean waiting 5 ms for another thread, so signals are looked for only this often.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

/// The process that started the driver's threads and the thread pool, or zero. A forked child has neither.
static OWNER: AtomicU32 = AtomicU32::new(0);

thread_local! {
    /// Whether this thread is running signal handlers from inside a call, which may hold a scene's lock.
    static IS_IN_HANDLER: Cell<bool> = const { Cell::new(false) };
}

fn is_owner() -> bool {
    let this = std::process::id();
    OWNER.compare_exchange(0, this, Ordering::Relaxed, Ordering::Relaxed).map_or_else(|owner| owner == this, |_| true)
}

/// Raises where any work could wait for ever: in a process that was forked from one that had used anyray, and in a
/// signal handler that has interrupted a call.
#[pyfunction]
pub fn check_process() -> PyResult<()> {
    if IS_IN_HANDLER.get() {
        return Err(PyRuntimeError::new_err("anyray cannot be used in a signal handler that has interrupted it"));
    }
    if is_owner() {
        return Ok(());
    }
    Err(PyRuntimeError::new_err(
        "anyray cannot be used in a process forked from one that has used it, because GPU drivers do not survive a \
         fork. Start processes with multiprocessing.get_context(\"spawn\"), or fork before anyray's first use",
    ))
}

/// Runs `work` without the GIL. Every lock is taken inside this, so no thread waits for one while holding the GIL.
pub fn detach<T: Send>(py: Python<'_>, work: impl FnOnce() -> Result<T> + Send) -> PyResult<T> {
    check_process()?;
    Ok(py.detach(work)?)
}

/// [`detach`] for long work, which calls its argument now and then and stops once that breaks.
pub fn detach_watched<T: Send>(
    py: Python<'_>,
    work: impl FnOnce(&(dyn Fn() -> ControlFlow<()> + Sync)) -> Result<T> + Send,
) -> PyResult<T> {
    let (raised, last_look) = (OnceLock::new(), Mutex::new(Instant::now()));
    let watch = || {
        let mut last_look = last_look.lock().unwrap_or_else(PoisonError::into_inner);
        if raised.get().is_none() && last_look.elapsed() > SIGNAL_INTERVAL {
            IS_IN_HANDLER.set(true);
            if let Some(Err(exception)) = Python::try_attach(|py| py.check_signals()) {
                _ = raised.set(exception);
            }
            IS_IN_HANDLER.set(false);
            *last_look = Instant::now();
        }
        if raised.get().is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let result = detach(py, || work(&watch));
    raised.into_inner().map_or(result, Err)
}

/// GPU resources. A forked child leaks them, since freeing them would call into its parent's driver.
pub struct Owned<T>(Option<T>);

impl<T> From<T> for Owned<T> {
    fn from(value: T) -> Self {
        Self(Some(value))
    }
}

impl<T> Deref for Owned<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.as_ref().expect("it is taken only when dropped")
    }
}

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        if !is_owner() {
            std::mem::forget(self.0.take());
        }
    }
}
