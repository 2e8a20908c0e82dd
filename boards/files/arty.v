// Weir on the Arty A7-100T, at udp://@IP@:@PORT@ and behind its USB serial port at @BAUD@ baud.
`timescale 1ns / 1ps

module weir_top #(
    parameter integer BIT_CYCLES = @CLOCK_HZ@ / @BAUD@,
    parameter [31:0] IP_ADDRESS = 32'h@IP_HEX@
) (
    input wire clock,
    input wire reset_n,
    input wire uart_rx,
    output wire uart_tx,
    output wire eth_ref_clk,
    output wire eth_rst_n,
    input wire eth_rx_clk,
    input wire eth_rx_dv,
    input wire eth_rx_er,
    input wire [3:0] eth_rxd,
    input wire eth_tx_clk,
    output wire eth_tx_en,
    output wire [3:0] eth_txd
);
    wire aclk, aresetn;
    weir_clock #(.BOARD_MHZ(100.0)) clocks (.board_clock(clock), .reset(!reset_n), .aclk(aclk), .aresetn(aresetn));

    // The PHY has no crystal of its own. It stays in reset while the MMCM locks, with its 25 MHz running.
    reg [1:0] quarters = 2'd0;
    always @(posedge clock) quarters <= quarters + 2'd1;
    assign eth_ref_clk = quarters[1];
    assign eth_rst_n = aresetn;

    wire rx_strobe, rx_dv, rx_er, tx_strobe, tx_en;
    wire [3:0] rxd, txd;
    weir_mii mii (
        .phy_rx_clk(eth_rx_clk), .phy_rx({eth_rx_dv, eth_rx_er, eth_rxd}),
        .phy_tx_clk(eth_tx_clk), .phy_tx({eth_tx_en, eth_txd}),
        .aclk(aclk), .rx_strobe(rx_strobe), .rx({rx_dv, rx_er, rxd}), .tx_strobe(tx_strobe), .tx({tx_en, txd})
    );
    weir_ethernet weir (
        .aclk(aclk), .aresetn(aresetn), .bit_cycles(BIT_CYCLES[15:0]), .rx(uart_rx), .tx(uart_tx),
        .ip_address(IP_ADDRESS), .rx_strobe(rx_strobe), .rx_dv(rx_dv), .rx_er(rx_er), .rxd(rxd),
        .tx_strobe(tx_strobe), .tx_en(tx_en), .txd(txd)
    );
endmodule
