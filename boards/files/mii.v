// Carries an MII's signals between the PHY's two clocks and the engine's, which must be the fastest.
`timescale 1ns / 1ps

// Every nibble that comes, idle or not, gives one `rx_strobe`. Every nibble that goes was taken with one `tx_strobe`.
module weir_mii (
    input wire phy_rx_clk,
    input wire [5:0] phy_rx,
    input wire phy_tx_clk,
    output wire [4:0] phy_tx,
    input wire aclk,
    output wire rx_strobe,
    output wire [5:0] rx,
    output wire tx_strobe,
    input wire [4:0] tx
);
    (* IOB = "TRUE" *) reg [5:0] received = 6'd0;
    always @(posedge phy_rx_clk) received <= phy_rx;
    weir_crossing #(.BITS(6)) inward (
        .write_clock(phy_rx_clk), .written(received), .writes(), .read_clock(aclk), .read(rx), .reads(rx_strobe)
    );

    wire [4:0] next;
    wire has_next;
    weir_crossing #(.BITS(5)) outward (
        .write_clock(aclk), .written(tx), .writes(tx_strobe), .read_clock(phy_tx_clk), .read(next), .reads(has_next)
    );
    (* IOB = "TRUE" *) reg [4:0] sent = 5'd0;
    always @(posedge phy_tx_clk) sent <= has_next ? next : 5'd0;
    assign phy_tx = sent;
endmodule

// An asynchronous FIFO of 16 words with Gray-coded pointers. It is written whenever it has room, and read whenever it
// has a word. It needs no reset, so either clock may stop.
module weir_crossing #(parameter integer BITS = 1) (
    input wire write_clock,
    input wire [BITS-1:0] written,
    output wire writes,
    input wire read_clock,
    output wire [BITS-1:0] read,
    output wire reads
);
    (* ram_style = "distributed" *) reg [BITS-1:0] words [0:15];
    reg [4:0] write_count = 5'd0, write_gray = 5'd0, read_count = 5'd0, read_gray = 5'd0;
    (* ASYNC_REG = "TRUE" *) reg [4:0] read_caught = 5'd0, read_seen = 5'd0, write_caught = 5'd0, write_seen = 5'd0;

    wire [4:0] next_write = write_count + 5'd1, next_read = read_count + 5'd1;
    assign writes = write_gray != (read_seen ^ 5'b11000);
    always @(posedge write_clock) begin
        {read_seen, read_caught} <= {read_caught, read_gray};
        if (writes) begin
            words[write_count[3:0]] <= written;
            {write_count, write_gray} <= {next_write, next_write ^ (next_write >> 1)};
        end
    end

    assign reads = read_gray != write_seen;
    assign read = words[read_count[3:0]];
    always @(posedge read_clock) begin
        {write_seen, write_caught} <= {write_caught, write_gray};
        if (reads) {read_count, read_gray} <= {next_read, next_read ^ (next_read >> 1)};
    end
endmodule
