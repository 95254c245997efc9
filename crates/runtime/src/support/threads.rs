//! Work that would hold up other agents.

/// Runs file work off the async threads. A panic in it is the caller's.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    #[cfg(test)]
    if crate::simulation::is_running() {
        tokio::task::yield_now().await;
        return work();
    }
    match tokio::task::spawn_blocking(work)
        .await
        .map_err(tokio::task::JoinError::try_into_panic)
    {
        Ok(value) => value,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // Tokio is shutting down, and is about to drop the caller too.
        Err(Err(_)) => std::future::pending().await,
    }
}
