//! An open folder, and the system calls on its entries.

use std::{
    ffi::OsStr,
    fs::File,
    io::{self, Read},
    os::{
        fd::{AsFd, BorrowedFd, OwnedFd},
        unix::ffi::OsStrExt,
    },
    path::Path,
    sync::Arc,
    time::{Duration, SystemTime},
};

use rustix::{
    fs::{self as sys, AtFlags, FileType, Mode, OFlags, RenameFlags},
    io::Errno,
};

use super::{
    Form, Kind, Meta,
    names::{from_os, to_os},
    optional,
};

/// The target of the symlink that marks a deletion where overlayfs's own mark cannot be made.
pub(super) const WHITEOUT_TARGET: &[u8] = b"/.depute/deleted";
/// Bounds the stack and the open files of every walk.
const MAX_DEPTH: usize = 128;
const FOLDER: OFlags = OFlags::RDONLY
    .union(OFlags::DIRECTORY)
    .union(OFlags::CLOEXEC);

/// An open folder. Each method takes one name and does not follow it if it is a symlink, so nothing that happens
/// to the tree meanwhile can lead a call somewhere else.
#[derive(Clone, Debug)]
pub(crate) struct Folder {
    fd: Arc<OwnedFd>,
    depth: usize,
}

impl AsFd for Folder {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.fd.as_fd()
    }
}

fn mode(bits: u32) -> Mode {
    Mode::from_raw_mode(bits as _)
}

fn time(seconds: i64, nanoseconds: u32) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::new(seconds.try_into().unwrap_or(0), nanoseconds)
}

impl Folder {
    pub fn open(path: &Path) -> io::Result<Self> {
        Ok(Self {
            fd: Arc::new(sys::open(path, FOLDER, Mode::empty())?),
            depth: 0,
        })
    }

    /// The folder called `name`. A file or symlink there gives [`io::ErrorKind::NotADirectory`].
    pub fn enter(&self, name: &str) -> io::Result<Self> {
        if self.depth == MAX_DEPTH {
            let why = format!("folders are nested more than {MAX_DEPTH} deep; remove the deepest");
            return Err(io::Error::new(io::ErrorKind::InvalidFilename, why));
        }
        match sys::openat(
            self,
            &*to_os(name),
            FOLDER | OFlags::NOFOLLOW,
            Mode::empty(),
        ) {
            Err(Errno::LOOP) => Err(Errno::NOTDIR.into()),
            opened => Ok(Self {
                fd: Arc::new(opened?),
                depth: self.depth + 1,
            }),
        }
    }

    /// The folder at `path`, made with its parents where they are missing.
    pub fn make_path(&self, path: &str) -> io::Result<Self> {
        super::names::components(path)
            .try_fold(self.clone(), |folder, name| folder.make(name, None))
    }

    /// The folder called `name`, made if it is missing: with exactly `bits`, or else with the default for the umask.
    pub fn make(&self, name: &str, bits: Option<u32>) -> io::Result<Self> {
        match (sys::mkdirat(self, &*to_os(name), mode(0o777)), bits) {
            (Ok(()), Some(bits)) => self.set_mode(name, bits)?,
            (Ok(()) | Err(Errno::EXIST), _) => {}
            (Err(error), _) => return Err(error.into()),
        }
        self.enter(name)
    }

    #[allow(
        clippy::unnecessary_cast,
        reason = "the field types differ between platforms"
    )]
    pub fn stat(&self, name: &str) -> io::Result<Option<Meta>> {
        let found = sys::statat(self, &*to_os(name), AtFlags::SYMLINK_NOFOLLOW);
        let Some(stat) = optional(found.map_err(Into::into))? else {
            return Ok(None);
        };
        let kind = match FileType::from_raw_mode(stat.st_mode) {
            FileType::RegularFile => Kind::File,
            FileType::Directory => Kind::Folder,
            FileType::Symlink if is_whiteout_link(self, name, stat.st_size as u64) => {
                Kind::Whiteout
            }
            FileType::Symlink => Kind::Link,
            FileType::CharacterDevice if stat.st_rdev == 0 => Kind::Whiteout,
            _ => Kind::Special,
        };
        Ok(Some(Meta {
            kind,
            mode: stat.st_mode as u32 & 0o777,
            len: stat.st_size as u64,
            inode: stat.st_ino as u64,
            owner: (stat.st_uid, stat.st_gid),
            modified: time(stat.st_mtime as i64, stat.st_mtime_nsec as u32),
            changed: time(stat.st_ctime as i64, stat.st_ctime_nsec as u32),
        }))
    }

    pub fn kind(&self, name: &str) -> io::Result<Option<Kind>> {
        Ok(self.stat(name)?.map(|meta| meta.kind))
    }

    /// Every entry, in no order.
    pub fn list(&self) -> io::Result<Vec<(String, Kind)>> {
        let mut entries = Vec::new();
        for entry in sys::Dir::read_from(self)? {
            let entry = entry?;
            let name = from_os(OsStr::from_bytes(entry.file_name().to_bytes()));
            let kind = match entry.file_type() {
                _ if name == "." || name == ".." => None,
                FileType::RegularFile => Some(Kind::File),
                FileType::Directory => Some(Kind::Folder),
                _ => self.kind(&name)?,
            };
            entries.extend(kind.map(|kind| (name, kind)));
        }
        Ok(entries)
    }

    /// Opens for reading, without waiting should the file have just become a pipe.
    pub fn open_file(&self, name: &str) -> io::Result<File> {
        let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
        Ok(sys::openat(self, &*to_os(name), flags, Mode::empty())?.into())
    }

    pub fn read_link(&self, name: &str) -> io::Result<Vec<u8>> {
        Ok(sys::readlinkat(self, &*to_os(name), Vec::new())?.into_bytes())
    }

    /// Writes a new file in place of any that is there: with exactly `bits`, or else with the default for the umask.
    pub fn create_file<R: Read + ?Sized>(
        &self,
        name: &str,
        bits: Option<u32>,
        content: &mut R,
    ) -> io::Result<File> {
        self.remove_file(name)?;
        let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
        let mut file = File::from(sys::openat(
            self,
            &*to_os(name),
            flags,
            mode(bits.unwrap_or(0o666)),
        )?);
        if let Some(bits) = bits {
            sys::fchmod(&file, mode(bits))?;
        }
        io::copy(content, &mut file)?;
        Ok(file)
    }

    /// Writes a file, and returns it, or a symlink whose target is `content`.
    pub fn create(
        &self,
        name: &str,
        form: Form,
        content: &mut dyn Read,
    ) -> io::Result<Option<File>> {
        if let Form::File(bits) = form {
            return self.create_file(name, Some(bits), content).map(Some);
        }
        let mut target = Vec::new();
        content.read_to_end(&mut target)?;
        self.remove_file(name)?;
        sys::symlinkat(target, self, &*to_os(name))?;
        Ok(None)
    }

    /// Follows a symlink, so the caller must own the folder and know what `name` is.
    pub fn set_mode(&self, name: &str, bits: u32) -> io::Result<()> {
        Ok(sys::chmodat(
            self,
            &*to_os(name),
            mode(bits),
            AtFlags::empty(),
        )?)
    }

    pub fn rename(&self, name: &str, to: &Folder, new_name: &str) -> io::Result<()> {
        Ok(sys::renameat(self, &*to_os(name), to, &*to_os(new_name))?)
    }

    pub fn hard_link(&self, name: &str, to: &Folder, new_name: &str) -> io::Result<()> {
        Ok(sys::linkat(
            self,
            &*to_os(name),
            to,
            &*to_os(new_name),
            AtFlags::empty(),
        )?)
    }

    /// Renames unless `new_name` is taken.
    pub fn rename_new(&self, name: &str, to: &Folder, new_name: &str) -> io::Result<()> {
        if self.rename_with(name, to, new_name, RenameFlags::NOREPLACE)? {
            return Ok(());
        }
        match to.stat(new_name)? {
            Some(_) => Err(Errno::EXIST.into()),
            None => self.rename(name, to, new_name),
        }
    }

    /// Moves `name` next to `rival` in `to`. This is for when another program has saved two versions of one path,
    /// and depute must not drop either.
    pub fn keep_beside(&self, name: &str, to: &Folder, rival: &str) -> io::Result<()> {
        self.rename_new(
            name,
            to,
            &format!("{rival}.saved-{:08x}", fastrand::u32(..)),
        )
    }

    /// Swaps two entries atomically. False if the file system cannot, as NFS cannot.
    pub fn exchange(&self, name: &str, with: &Folder, other: &str) -> io::Result<bool> {
        self.rename_with(name, with, other, RenameFlags::EXCHANGE)
    }

    fn rename_with(
        &self,
        name: &str,
        to: &Folder,
        new_name: &str,
        flags: RenameFlags,
    ) -> io::Result<bool> {
        match sys::renameat_with(self, &*to_os(name), to, &*to_os(new_name), flags) {
            Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => Ok(false),
            renamed => Ok(renamed.map(|()| true)?),
        }
    }

    /// Removes anything but a folder, if it is there.
    pub fn remove_file(&self, name: &str) -> io::Result<()> {
        optional(sys::unlinkat(self, &*to_os(name), AtFlags::empty()).map_err(Into::into)).map(drop)
    }

    pub fn remove_empty_folder(&self, name: &str) -> io::Result<()> {
        Ok(sys::unlinkat(self, &*to_os(name), AtFlags::REMOVEDIR)?)
    }

    /// Removes anything, if it is there, also folders that a command left unwritable.
    pub fn remove_all(&self, name: &str) -> io::Result<()> {
        let Some(meta) = self.stat(name)?.filter(|meta| meta.kind == Kind::Folder) else {
            return self.remove_file(name);
        };
        self.unlock(name, &meta)?;
        let remove = || {
            let top = Self {
                depth: 0,
                ..self.clone()
            }
            .enter(name)?;
            while top.clear(&top)? {}
            self.remove_empty_folder(name)
        };
        // Another process may be removing the same folder.
        optional(remove()).map(drop)
    }

    /// Empties this folder. What lies too deep is moved up into `top`. Returns whether that happened, so that another
    /// round is needed.
    fn clear(&self, top: &Folder) -> io::Result<bool> {
        let mut moved = false;
        for (name, kind) in self.list()? {
            let meta = if kind == Kind::Folder {
                self.stat(&name)?
            } else {
                None
            };
            let Some(meta) = meta else {
                self.remove_file(&name)?;
                continue;
            };
            self.unlock(&name, &meta)?;
            if self.depth == MAX_DEPTH {
                self.rename(&name, top, &format!("deep-{}", fastrand::u64(..)))?;
                moved = true;
            } else {
                moved |= self.enter(&name)?.clear(top)?;
                self.remove_empty_folder(&name)?;
            }
        }
        Ok(moved)
    }

    /// Gives the owner back the rights that depute needs to something that a command made.
    pub fn unlock(&self, name: &str, meta: &Meta) -> io::Result<()> {
        let needed = match meta.kind {
            Kind::Folder => 0o700,
            Kind::File => 0o400,
            _ => 0,
        };
        if meta.mode & needed == needed {
            Ok(())
        } else {
            self.set_mode(name, meta.mode | needed)
        }
    }
}

fn is_whiteout_link(folder: &Folder, link: &str, len: u64) -> bool {
    len == WHITEOUT_TARGET.len() as u64
        && folder
            .read_link(link)
            .is_ok_and(|target| target == WHITEOUT_TARGET)
}
