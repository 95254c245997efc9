"""Makes many file calls in the current folder, and prints how each one ends."""

import ctypes
import errno
import fcntl
import os
import socket
import threading
from os import *
from stat import filemode

libc = ctypes.CDLL(None, use_errno=True)


def c(name, *arguments):
    if getattr(libc, name)(*arguments) < 0:
        raise OSError(ctypes.get_errno(), name)


def put(path, flags=O_WRONLY | O_CREAT, mode=0o666, **where):
    fd = open(path, flags, mode, **where)
    write(fd, b"text")
    close(fd)


def about(path):
    found = lstat(path)
    return filemode(found.st_mode), found.st_nlink


def times(path):
    return lstat(path).st_atime_ns, lstat(path).st_mtime_ns


def inherits(flags):
    return fcntl.fcntl(libc.open(b"f", flags), fcntl.F_GETFD)


def serve(path):
    with socket.socket(socket.AF_UNIX) as server, socket.socket(socket.AF_UNIX) as client:
        server.bind(path)
        server.listen()
        client.connect(path)


def through_pipe():
    writer = threading.Thread(target=put, args=["pipe"])
    writer.start()
    put("beside-pipe")
    return read(open("pipe", O_RDONLY), 4), writer.join()


CALLS = r"""
umask(0o022) and None
put("f"); put("f", O_WRONLY | O_APPEND); put("f", O_WRONLY | O_CREAT | O_EXCL); put("missing", O_WRONLY)
put(getcwd() + "/absolute"); put("./././dots"); put(b"\xd6\xd0"); put("n" * 255); put("n" * 256); put(""); put("no/f")
put("f/f"); put("f/"); put("new/"); put("."); put("x/" * 3000)
inherits(O_RDWR); inherits(O_RDWR | O_CLOEXEC); close(open("lock", O_RDONLY | O_CREAT)); put("lock", O_RDONLY | O_CREAT)
put("emptied"); close(open("emptied", O_RDONLY | O_TRUNC)); close(libc.creat(b"created", 0o640))
mkdir("d"); mkdir("d"); mkdir("d/e/"); mkdir("no/d"); mkdir("f"); mkdir("."); mkdir("d/.."); mkdir(getcwd())
put("d"); put("d", O_RDONLY | O_CREAT); put("d", O_WRONLY | O_DIRECTORY); put("d/e/../up"); put("d//twice")
put("at", dir_fd=open("d", O_RDONLY)); put("../from-at", dir_fd=open("d", O_PATH)); put("bad", dir_fd=999)
put("../" + path.basename(getcwd()) + "/out-and-in"); put("/proc/self/cwd/by-proc")
umask(0o077); put("private"); mkdir("private-dir"); umask(0); put("public"); umask(0o022); put("read-only", mode=0o400)
about("private"); about("private-dir"); about("public"); put("read-only"); access("read-only", W_OK)
symlink("f", "l"); symlink("f", "l"); symlink("d/made", "dangling"); symlink("loop", "loop"); symlink("d/e", "ld")
symlink(getcwd() + "/d", "d/e/abs"); symlink("x", "slash/"); symlink("/dev/null", "null"); symlink("", "empty")
put("l", O_WRONLY | O_NOFOLLOW); put("dangling", O_WRONLY | O_CREAT | O_EXCL); put("dangling"); put("loop"); put("null")
put("ld/by-link"); put("ld/../beside"); put("ld/abs/by-abs"); put("loop/f"); mkdir("dangling"); mkdir("ld/abs/sub")
symlink(getcwd() + "/from-outside", outside + "/in"); put(outside + "/in"); put(outside + "/f"); mkdir(outside + "/d")
link("f", "hard"); link("f", "hard"); link("d", "hard-dir"); link("no", "hard2"); about("f")
c("linkat", -100, b"l", -100, b"same-link", 0); c("linkat", -100, b"l", -100, b"same-file", 0x400); about("same-link")
put("a"); rename("a", "b"); rename("a", "b"); rename("b", "b"); rename("b", "d"); rename("d", "b"); rename("b", "no/b")
rename("d", "d/e/in"); mkdir("m"); rename("m", "d"); rename("m/", "m2/"); mkdir("m"); rename("m2", "m"); rename("b/", "c")
rename("ld/", "c"); rename("d/.", "c"); rename("b", "d/b"); put("b"); rename("b", "d/b")
put("p"); c("renameat2", -100, b"p", -100, b"m", 1); c("renameat2", -100, b"p", -100, b"m", 2); about("p")
c("renameat2", -100, b"p", -100, b"no", 2); c("renameat2", -100, b"p", -100, b"q", 1)
put("gone"); unlink("gone/"); unlink("gone"); unlink("gone"); unlink("d"); unlink("ld/"); unlink("d/twice")
rmdir("d"); rmdir("f"); rmdir("no"); rmdir("ld"); rmdir("ld/"); rmdir("q/."); rmdir("q/"); rmdir("sub", dir_fd=open("d", 0))
truncate("l", 2); truncate("d", 0); truncate("no", 0); truncate("f", -1); truncate("dots", 9)
chmod("l", 0o751); about("f"); chmod("no", 0); chmod("f/", 0); chmod("ld/", 0o1750); about("d/e"); chmod(".", 0o750)
fchmod(open("dots", O_RDONLY), 0o600); fchmod(open("absolute", O_RDWR), 0o700); fchmod(open("d", O_RDONLY), 0o711)
c("fchmodat", -100, b"lock", 0o604, 0x100); c("fchmodat", -100, b"l", 0o600, 0x100); about("d"); about(".")
put("/dev/fd/%d" % open("emptied", O_RDONLY)); fchmod(999, 0)
put("unnamed"); held.append(open("unnamed", O_RDWR)); unlink("unnamed"); fchmod(held[0], 0o600); put("/dev/fd/%d" % held[0])
chown("f", -1, getgid()); lchown("l", getuid(), -1); fchown(open("d", O_RDONLY), -1, -1); chown("no", -1, -1)
utime("f", ns=(1, 2)); times("f"); utime("l", (3, 4), follow_symlinks=False); times("l"); times("f"); utime("no")
utime(open("d", O_RDONLY), (5, 6)); times("d"); utime("d/.", (7, 8)); times("d"); utime("f"); times("f")[1] > 10**18
setxattr("l", "user.a", b"1"); setxattr("f", "user.a", b"2", XATTR_CREATE); getxattr("f", "user.a")
setxattr(open("d", O_RDONLY), "user.b", b""); listxattr("d"); removexattr("f", "user.a"); removexattr("f", "user.a")
setxattr("l", "user.a", b"1", follow_symlinks=False)
access("f", W_OK); access(".", W_OK | X_OK); access("no", W_OK); access("dots", W_OK | X_OK); access("ld", W_OK)
mkfifo("pipe", 0o666); mkfifo("pipe"); about("pipe"); put("pipe", O_WRONLY | O_NONBLOCK); through_pipe(); unlink("pipe")
mknod("node"); serve("d/socket"); serve("d/socket"); about("d/socket"); unlink("d/socket"); serve("\0" + outside)
chdir("d"); put("../by-cwd"); mkdir("brief"); chdir("brief"); rmdir("../brief"); put("orphan")
"""

outside, held = os.environ["OUTSIDE"], []
for call in CALLS.strip().replace("\n", "; ").split("; "):
    try:
        print(call, "gives", eval(call))
    except OSError as error:
        print(call, "fails with", errno.errorcode[error.errno])
