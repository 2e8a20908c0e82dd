//! Binary feeds from end to end.

use std::net::UdpSocket;

use super::*;

const OPTIONS: &str = "'format' = 'binary', 'framing' = 'moldudp64', 'message' = 'A', 'layout' = 'n 1:2s, name 3:6'";

fn folder(options: &str, select: &str) -> Folder {
    let folder = Folder::new("", "");
    folder.put("q.sql", &format!("CREATE STREAM s (n SMALLINT, name VARCHAR) WITH ({options}); {select};"));
    folder
}

fn message(n: i16, name: &[u8; 6]) -> Vec<u8> {
    [&[0, 9, b'A'][..], &n.to_be_bytes(), name].concat()
}

fn mold(first: u64, count: u16, messages: &[u8]) -> Vec<u8> {
    [&b"SESSION001"[..], &first.to_be_bytes(), &count.to_be_bytes(), messages].concat()
}

/// Repeats the first datagram until the run listens, and then sends them all.
fn listen(folder: &Folder, flags: &str, datagrams: &[Vec<u8>]) -> Output {
    let address = UdpSocket::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    folder.put("tiny.toml", TINY);
    let mut child =
        folder.weir(&format!("run q.sql --engine tiny.toml --input s=udp://{address} {flags}")).spawn().unwrap();
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    socket.connect(address).unwrap();
    // A port at which nothing listens fails the next send.
    let is_heard = || (0..2).all(|_| socket.send(&datagrams[0]).inspect(|_| std::thread::sleep(PAUSE)).is_ok());
    while child.try_wait().unwrap().is_none() && !is_heard() {}
    datagrams.iter().for_each(|datagram| _ = socket.send(datagram));
    child.wait_with_output().unwrap()
}

const PAUSE: std::time::Duration = std::time::Duration::from_millis(20);

#[test]
fn a_socket_is_read_until_its_session_ends_and_a_gap_is_an_error_unless_it_is_counted() {
    let datagrams = [mold(1, 1, &message(-5, b"ACME  ")), mold(4, 1, &message(7, b"BOLTED")), mold(5, 0xffff, &[])];
    let strict = folder(OPTIONS, "SELECT * FROM s");
    let words = ["udp://127.0.0.1:", "first missing sequence number is 2", "'gaps' = 'count'"];
    assert_eq!(ended(listen(&strict, "", &datagrams), 1, &words), "n,name\n-5,ACME\n");

    let lenient = folder(&format!("{OPTIONS}, 'gaps' = 'count'"), "SELECT * FROM s");
    let rows = ended(listen(&lenient, "--stats stats.json", &datagrams), 0, &["left 2 of its messages missing"]);
    assert_eq!(rows, "n,name\n-5,ACME\n7,BOLTED\n");
    let stats: serde_json::Value = serde_json::from_str(&lenient.get("stats.json")).unwrap();
    assert_eq!(stats["feeds"][0]["missing"], 2);
}

#[test]
fn a_bad_message_is_named_after_the_rows_before_it() {
    let options = OPTIONS.replace("moldudp64", "length").replace("1:2s", "1:2");
    for (bad, words) in [
        (message(-1, b"BOLT  "), "message 2: column n of stream s does not fit SMALLINT"),
        (message(1, b"B\xd6LT  "), "message 2: column name of stream s must be ASCII"),
        (vec![0, 2, b'A', 0], "message 2: a message is too short"),
    ] {
        let folder = folder(&options, "SELECT * FROM s");
        std::fs::write(folder.0.path().join("s.bin"), [message(1, b"ACME\0\0"), bad].concat()).unwrap();
        for backend in ["sim", "reference"] {
            let output = folder.tiny(&format!("run q.sql --input s=s.bin --backend {backend}"));
            assert_eq!(ended(output, 1, &[words]), "n,name\n1,ACME\n");
        }
    }
}

#[test]
fn a_wrong_option_is_named() {
    for (from, to, words) in [
        ("moldudp64", "mold", "'framing' must be one of length, moldudp64"),
        ("'A'", "'AB'", "'message' must be first bytes"),
        ("1:2s", "1:9", "must have 1 to 8 bytes"),
        ("1:2s", "1-2", "must be a column and its offset:bytes"),
        ("3:6", "3:6s", "takes no s"),
        ("3:6", "2047:6", "within the first 2048 bytes"),
        (", name 3:6", "", "no place for the column `name`"),
        ("name 3", "nome 3", "no stored column `nome`"),
        ("'binary'", "'csv'", "needs 'format' = 'binary'"),
        ("'message' = 'A'", "'null' = '0'", "has no option 'null'"),
        ("'message' = 'A'", "'port' = '70000'", "from 1 to 65535"),
    ] {
        ended(folder(&OPTIONS.replace(from, to), "SELECT * FROM s").run(""), 1, &[words, "q.sql"]);
    }
    let folder = folder(OPTIONS, "SELECT * FROM s");
    ended(folder.run(""), 1, &["needs a pcap"]);
    ended(folder.tiny("compile q.sql --feed --format hex -o -"), 1, &["column name of stream s needs a host"]);
}

#[test]
fn a_capture_with_none_of_the_feed_is_an_error_and_verify_compares_the_decoders() {
    let (folder, examples) = (Folder::new("", ""), concat!(env!("CARGO_MANIFEST_DIR"), "/../examples"));
    let query = std::fs::read_to_string(format!("{examples}/iex_tops.sql")).unwrap();
    folder.put("q.sql", &query);
    let run = |command: &str, capture: &str| {
        folder
            .weir(&format!("{command} q.sql --engine medium --input quotes={examples}/data/{capture}"))
            .output()
            .unwrap()
    };
    ended(run("run", "itch.pcap"), 1, &["has no packet of the feed", "'framing'"]);
    assert!(ended(run("verify", "iex_tops.pcapng"), 0, &[]).contains("agree"));
}
