//! Which processes that own sessions are alive. Each holds a lock on a file, which the kernel frees when it dies.

use std::{
    fs::{self, File, TryLockError},
    io,
    path::PathBuf,
};

use parking_lot::Mutex;

use crate::random_id;

pub struct Presence {
    folder: PathBuf,
    mine: Mutex<Option<(String, File)>>,
}

impl Presence {
    pub fn new(folder: PathBuf) -> Self {
        Self {
            folder,
            mine: Mutex::new(None),
        }
    }

    /// This process's name, which others see as alive from now on.
    pub fn name(&self) -> io::Result<String> {
        let mut mine = self.mine.lock();
        if let Some((name, _)) = &*mine {
            return Ok(name.clone());
        }
        fs::create_dir_all(&self.folder)?;
        self.others()
            .iter()
            .filter(|name| !self.is_alive(name))
            .for_each(|dead| drop(fs::remove_file(self.folder.join(dead))));
        // The file gets its name only once locked, or another process could sweep it away as dead.
        let name = random_id();
        let unnamed = self.folder.join(format!(".{name}"));
        let file = File::create(&unnamed)?;
        file.lock()?;
        fs::rename(unnamed, self.folder.join(&name))?;
        Ok(mine.insert((name, file)).0.clone())
    }

    pub fn is_alive(&self, name: &str) -> bool {
        match File::open(self.folder.join(name)) {
            Ok(file) => matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)),
            Err(error) => error.kind() != io::ErrorKind::NotFound,
        }
    }

    /// Whether another process may be running sessions.
    pub fn has_other_processes(&self) -> bool {
        let mine = self.mine.lock();
        self.others()
            .iter()
            .any(|name| mine.as_ref().is_none_or(|(me, _)| me != name) && self.is_alive(name))
    }

    fn others(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        entries
            .filter_map(|entry| entry.file_name().into_string().ok())
            .filter(|name| !name.starts_with('.'))
            .collect()
    }
}

impl Drop for Presence {
    fn drop(&mut self) {
        if let Some((name, _)) = self.mine.get_mut() {
            let _ = fs::remove_file(self.folder.join(name));
        }
    }
}
