// Weir on the VC709, behind its USB serial port at @BAUD@ baud.
`timescale 1ns / 1ps

module weir_top #(parameter integer BIT_CYCLES = @CLOCK_HZ@ / @BAUD@) (
    input wire clock_p,
    input wire clock_n,
    input wire reset,
    input wire uart_rx,
    output wire uart_tx
);
    wire clock, aclk, aresetn;
    IBUFDS pair (.I(clock_p), .IB(clock_n), .O(clock));
    weir_clock #(.BOARD_MHZ(200.0)) clocks (.board_clock(clock), .reset(reset), .aclk(aclk), .aresetn(aresetn));
    weir_uart weir (.aclk(aclk), .aresetn(aresetn), .bit_cycles(BIT_CYCLES[15:0]), .rx(uart_rx), .tx(uart_tx));
endmodule
