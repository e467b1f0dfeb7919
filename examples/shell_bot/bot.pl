# Plays a random legal action in any game. docs/protocol.md describes the messages.
use strict;
use warnings;
use JSON::PP;

$| = 1;    # send each line at once
while ( my $line = <STDIN> ) {
    my $message = decode_json($line);
    if ( $message->{type} eq "start" ) {
        srand $message->{seed};
        print encode_json( { ready => JSON::PP::true } ), "\n";
    }
    else {
        my @legal = @{ $message->{legal} };
        print encode_json( { action => $legal[ rand @legal ] } ), "\n";
    }
}
