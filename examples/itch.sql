-- Nasdaq TotalView-ITCH 5.0 over MoldUDP64. An execution has no price of its own, so it takes that of its order.
CREATE STREAM adds (
  ns BIGINT, ref BIGINT, side CHAR(1), shares BIGINT, stock CHAR(8), price DECIMAL(10,4),
  WATERMARK FOR ns AS ns
) WITH ('path' = 'data/itch.pcap', 'format' = 'binary', 'framing' = 'moldudp64', 'message' = 'A|F',
        'layout' = 'ns 5:6, ref 11:8, side 19:1, shares 20:4, stock 24:8, price 32:4');

CREATE STREAM fills (ns BIGINT, ref BIGINT, shares BIGINT, WATERMARK FOR ns AS ns)
WITH ('path' = 'data/itch.pcap', 'format' = 'binary', 'framing' = 'moldudp64', 'message' = 'E',
      'layout' = 'ns 5:6, ref 11:8, shares 19:4');

SELECT f.ns, a.stock, a.price, f.shares FROM fills f ASOF JOIN adds a ON f.ref = a.ref AND f.ns >= a.ns;
