// The Arty's top under the port names of weir_uart, with a bit of 4 cycles and no Ethernet cable.
module arty (input wire aclk, aresetn, input wire [15:0] bit_cycles, input wire rx, output wire tx);
    weir_top #(.BIT_CYCLES(4)) top (
        .clock(aclk), .reset_n(aresetn), .uart_rx(rx), .uart_tx(tx), .eth_ref_clk(), .eth_rst_n(),
        .eth_rx_clk(1'b0), .eth_rx_dv(1'b0), .eth_rx_er(1'b0), .eth_rxd(4'd0), .eth_tx_clk(1'b0), .eth_tx_en(), .eth_txd()
    );
endmodule
