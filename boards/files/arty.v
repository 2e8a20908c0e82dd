// Weir on the Arty A7-100T, behind its USB serial port at @BAUD@ baud.
`timescale 1ns / 1ps

module weir_top #(parameter integer BIT_CYCLES = @CLOCK_MHZ@000000 / @BAUD@) (
    input wire clock,
    input wire reset_n,
    input wire uart_rx,
    output wire uart_tx
);
    wire aclk, aresetn;
    weir_clock #(.BOARD_MHZ(100.0)) clocks (.board_clock(clock), .reset(!reset_n), .aclk(aclk), .aresetn(aresetn));
    weir_uart weir (.aclk(aclk), .aresetn(aresetn), .bit_cycles(BIT_CYCLES[15:0]), .rx(uart_rx), .tx(uart_tx));
endmodule
